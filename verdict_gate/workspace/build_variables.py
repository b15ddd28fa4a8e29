"""The variables that name a tool's build output or cache. Each copy has its own, wherever the user's lies.

A shared one would keep a planted build, or replay one plant's findings for another. A cache whose keys are the
content of the files, such as GOCACHE, can't do that, and so is not listed.
"""

BUILD_FOLDERS = (
    "BLACK_CACHE_DIR",
    "CARGO_BUILD_BUILD_DIR",
    "CARGO_BUILD_TARGET_DIR",
    "CARGO_LLVM_COV_TARGET_DIR",
    "CARGO_TARGET_DIR",
    "DUNE_BUILD_DIR",
    "GOLANGCI_LINT_CACHE",
    "HYPOTHESIS_STORAGE_DIRECTORY",
    "MIX_BUILD_PATH",
    "MIX_BUILD_ROOT",
    "MYPY_CACHE_DIR",
    "NUMBA_CACHE_DIR",
    "NX_CACHE_DIRECTORY",
    "PYLINTHOME",
    "PYTHONPYCACHEPREFIX",
    "RUBOCOP_CACHE_ROOT",
    "RUFF_CACHE_DIR",
    "TOX_WORK_DIR",
    "TURBO_CACHE_DIR",
    "ZIG_LOCAL_CACHE_DIR",
)
BUILD_FILES = ("BABEL_CACHE_PATH", "COVERAGE_FILE")
