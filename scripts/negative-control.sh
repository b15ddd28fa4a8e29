#!/bin/sh
# A negative control: the checker must detect a known fault. Put in your own command and report path.
# `&& :` keeps the status under `set -e`, which would otherwise end the script before `case`.
verdict-gate classify --report report.json -- python3 check.py faulty.csv && :
case $? in
  3) echo "detected, as it should be" ;;
  0) echo "missed" >&2; exit 1 ;;
  2) echo "usage error" >&2; exit 1 ;;
  *) echo "crashed or inconsistent" >&2; exit 1 ;;
esac
