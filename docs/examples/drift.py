"""Does a new CSV export drift from a trusted one? A checker that speaks verdict-gate's native protocol.

It exits 0 if every amount is within the tolerance, and 3 if one is not. Python uses 1 for a crash and 2 for bad usage.
"""

import argparse
import csv
import json
import sys
from pathlib import Path


def amounts(path: str) -> dict[str, float]:
    with open(path, newline="", encoding="utf-8-sig") as file:
        return {row["account"]: float(row["amount"]) for row in csv.DictReader(file)}


def violation(old: float | None, new: float | None, percent: float) -> str | None:
    if old is None or new is None:
        return "is in only one of the exports"
    if abs(new - old) <= abs(old) * percent / 100:
        return None
    return f"drifted from {old} to {new}, more than {percent:g}%"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trusted")
    parser.add_argument("export")
    parser.add_argument("--tolerance", type=float, default=2, metavar="PERCENT")
    parser.add_argument("--report", type=Path, required=True)
    args = parser.parse_args()

    old, new = amounts(args.trusted), amounts(args.export)
    found = {account: violation(old.get(account), new.get(account), args.tolerance) for account in old | new}
    cases = [{"id": account, "ok": text is None, "violation": text} for account, text in found.items()]
    # The report is written last, and never in a `finally` block, because a crash must leave no report.
    args.report.write_text(json.dumps({"final": True, "cases": cases}), encoding="utf-8")
    return 3 if any(found.values()) else 0


if __name__ == "__main__":
    sys.exit(main())
