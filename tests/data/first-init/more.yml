on: pull_request
jobs:
  more:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        folder: [src, tests]
    steps:
      - uses: actions/checkout@v7
      - run: ruff check ${{ matrix.folder }}
        if: vars.LINT == 'on'
      - run: vulture src
