#!/bin/sh
# A whole manifest, for a CI system other than GitHub Actions.
# `&& :` keeps the status under `set -e`, which would otherwise end the script before `case`.
verdict-gate run --results results.json && :
case $? in
  0) echo "the controls held" ;;
  3) echo "a check does not do its job" >&2; exit 1 ;;
  2) echo "bad command line or manifest" >&2; exit 1 ;;
  *) echo "nothing was proven" >&2; exit 1 ;;
esac
