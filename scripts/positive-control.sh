#!/bin/sh
# A positive control: the checker must pass clean input. Put in your own command and report path.
# `&& :` keeps the status under `set -e`, which would otherwise end the script before `case`.
verdict-gate classify --report report.json -- python3 check.py clean.csv && :
case $? in
  0) echo "passed, as it should" ;;
  3) echo "false alarm" >&2; exit 1 ;;
  2) echo "usage error" >&2; exit 1 ;;
  *) echo "crashed or inconsistent" >&2; exit 1 ;;
esac
