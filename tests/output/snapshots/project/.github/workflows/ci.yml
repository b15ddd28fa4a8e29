on: push
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - name: Look for TODO
        run: python3 check.py clean.txt
        continue-on-error: true
      - run: pytest
