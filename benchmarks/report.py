"""Runs the workloads named on the command line, or all, and prints their tables."""

import argparse
from pathlib import Path

import mlp
from harness import Setup

WORKLOADS = {"mlp": mlp.report}


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks/run", description=__doc__)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=", ".join(WORKLOADS))
    parser.add_argument("--programs", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[1] / "examples/data")
    parser.add_argument("--repetitions", type=int, default=5)
    arguments = parser.parse_args()
    for name in arguments.workloads:
        if name not in WORKLOADS:
            parser.error(f"unknown workload {name}; choose from {', '.join(WORKLOADS)}")
    setup = Setup(arguments.programs, arguments.data, arguments.repetitions)
    for name in arguments.workloads or WORKLOADS:
        WORKLOADS[name](setup)


if __name__ == "__main__":
    main()
