"""Runs the workloads named on the command line, or all, and prints their tables."""

import argparse
from pathlib import Path

import chart
import deployment
import dual
import further
import mlp
import quality
import tables
from harness import Setup

WORKLOADS = [
    "mlp",
    "mlp-fashion",
    "further",
    *deployment.WORKLOADS,
    *quality.WORKLOADS,
    *tables.WORKLOADS,
    *dual.WORKLOADS,
]


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks/run", description=__doc__)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=", ".join(WORKLOADS))
    parser.add_argument("--programs", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--peer-python", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[1] / "examples/data")
    parser.add_argument("--fashion", type=Path, default="/usr/share/datasets/fashion-mnist")
    parser.add_argument("--repetitions", type=int, default=3)
    parser.add_argument(
        "--peers", default="LIBSVM,LIBLINEAR,scikit-learn,oneDAL", help="%(default)s"
    )
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="draw the ratios")
    arguments = parser.parse_args()
    names = arguments.workloads or WORKLOADS
    for name in names:
        if name not in WORKLOADS:
            parser.error(f"unknown workload {name}; choose from {', '.join(WORKLOADS)}")
    setup = Setup(
        arguments.programs,
        arguments.data,
        arguments.repetitions,
        arguments.peer_python if arguments.peer_python.exists() else None,
        arguments.peers.split(","),
        arguments.fashion,
    )
    ratios = {"mlp": mlp.report(setup)} if "mlp" in names else {}
    if "mlp-fashion" in names:
        mlp.report_wide(setup)
    if "further" in names:
        further.report(setup)
    for name in names:
        if name in deployment.WORKLOADS:
            deployment.report(setup, name)
        if name in quality.WORKLOADS:
            quality.report(setup, name)
        if name in tables.WORKLOADS:
            tables.report(setup, name, arguments.chart)
    ratios |= dual.report(setup, [name for name in names if name in dual.WORKLOADS])
    if arguments.chart and ratios:
        chart.save(ratios, arguments.chart, "Fitting: times as fast as the fastest peer")


if __name__ == "__main__":
    main()
