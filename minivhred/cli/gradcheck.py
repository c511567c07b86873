"""Check every backward pass against central differences, in float64."""

import argparse
import json

from minivhred.backend import device_module
from minivhred.cli.options import add_device_option, add_json_option, add_seed_option
from minivhred.course.checks import course_cases
from minivhred.gradcheck.cases import library_cases
from minivhred.gradcheck.checker import TOLERANCE


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_seed_option(parser)
    add_json_option(parser)
    add_device_option(parser)


def run(args: argparse.Namespace) -> int:
    device_module(args.device)
    cases = library_cases(args.seed) + course_cases(args.seed)
    width = max(len(case.name) for case in cases)
    show = (lambda _: None) if args.json else print
    show(f"{'':{width}}  relative error")
    rows = []
    for case in cases:
        try:
            report = case.check(args.seed, args.device)
            error, detail = report.error, repr(report)
        except Exception as crash:  # a broken backward pass must not hide the other rows
            error, detail = 1.0, f"{type(crash).__name__}: {crash}"
        rows.append({"name": case.name, "error": error, "passed": error < TOLERANCE})
        show(f"{case.name:{width}}  {error:.1e}  {'ok' if error < TOLERANCE else 'FAILED'}")
        if error >= TOLERANCE:
            show(
                "\n".join(f"    {line}" for line in detail.splitlines() if not line.endswith(" ok"))
            )
    passed = sum(row["passed"] is True for row in rows)
    print(json.dumps(rows) if args.json else f"{passed} of {len(rows)} are under {TOLERANCE:g}.")
    return 0 if passed == len(rows) else 1
