name: ci
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read

jobs:
  # Each check is a step of its own, and .github/verdict-gate.toml proves that very step.
  checks:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Allow the empty network namespace that the tests give act
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install every program
        run: |
          . .ci/tools.sh
          echo "$PATH" | tr : '\n' | grep "^$PWD/" | tac >> "$GITHUB_PATH"
          echo "NODE_PATH=$NODE_PATH" >> "$GITHUB_ENV"
      - id: ruff
        run: ruff check
      - id: format
        run: ruff format --check
      - id: mypy
        run: |
          mypy
          mypy --platform win32
      - id: shellcheck
        run: scripts/lint-shell
      - id: actionlint
        run: actionlint .github/workflows/*.yml docs/examples/*.yml
      - id: pytest
        run: pytest --require-programs
      - uses: ./
        with:
          jobs: auto

  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install pytest
      - id: pytest
        run: python -m pytest
        shell: bash

  action:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - id: green
        uses: ./
        with:
          manifest: docs/examples/green.toml
      - name: PowerShell can run the cli output
        shell: pwsh
        env:
          CLI: ${{ steps.green.outputs.cli }}
        run: if ((& $env:CLI --selftest)[-1] -ne "pass") { exit 1 }
      - id: trap
        uses: ./
        continue-on-error: true
        with:
          manifest: docs/examples/trap.toml
      - id: trap-is-red
        name: The trap is red, for the right reasons
        shell: bash
        env:
          OUTCOME: ${{ steps.trap.outcome }} ${{ steps.trap.outputs.passed }} ${{ steps.trap.outputs.exit-code }}
          RESULTS: ${{ steps.trap.outputs.results }}
        run: |
          test "$OUTCOME" = "failure false 3"
          python3 - <<'PYTHON'
          import json, os, sys
          cases = json.load(open(os.environ["RESULTS"], encoding="utf-8"))["cases"]
          seen = [(case["outcome"], case["verdict"]) for case in cases]
          if seen != [("ok", "pass"), ("missed", "pass"), ("broken", "crashed"), ("broken", "inconsistent")]:
              sys.exit(f"The outcomes are wrong: {seen}")
          PYTHON
