"""Measures what kmlp costs a user's build.

`programs` compiles three small programs with -O2, header-only and with KMLP_COMPILED. `debug` builds
a user's project with kmlp::compiled in Debug and in Release, and times an SVC's fit in each.
"""

import argparse
import os
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import print_table

ROOT = Path(__file__).resolve().parents[1]
PROGRAMS = ROOT / "benchmarks" / "programs"
SOURCES = {
    "Fit and predict with one SVR<RBF>": PROGRAMS / "one_svr.cpp",
    "Tune and save an SVR, and train a network": PROGRAMS / "search_and_network.cpp",
    "Load an AnyModel and predict": PROGRAMS / "load_any_model.cpp",
}


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float  # user and system CPU time
    megabytes: float  # the peak resident memory of the largest process

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:.0f} MB"


def measure(command: Sequence[str | Path]) -> Cost:
    """The cost of a command and all the processes that it starts, with no compiler cache."""
    environment = {**os.environ, "CCACHE_DISABLE": "1"}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)  # Linux counts in kB


def compare_programs(arguments: argparse.Namespace, work: Path) -> None:
    def compile_once(source: Path, flags: Sequence[str]) -> Cost:
        common = ["-std=c++20", "-O2", "-isystem", arguments.eigen, "-o", work / "program.o"]
        return measure([arguments.compiler, *common, *flags, "-c", source])

    own = f"-I{ROOT / 'include'}"
    builds = {"Header-only": [own], "With kmlp::compiled": [own, "-DKMLP_COMPILED"]}
    if arguments.other:
        builds = {"The other release": [f"-I{arguments.other}"], **builds}

    rows = []
    for title, source in SOURCES.items():
        # The builds take turns, so that a drift in the machine's speed affects all alike.
        rounds = [
            [compile_once(source, flags) for flags in builds.values()]
            for _ in range(arguments.repetitions)
        ]
        first, *rest = (min(costs) for costs in zip(*rounds, strict=True))
        cells = (f"{cost} ({first.seconds / cost.seconds:.1f}x)" for cost in rest)
        rows.append([title, str(first), *cells])
    print_table("CPU time and peak memory of the compiler, with -O2", ["Program", *builds], rows)

    eigen = work / "eigen.cpp"
    eigen.write_text("#include <Eigen/Core>\n")
    print(f"\nEigen/Core alone: {compile_once(eigen, [])}")


def compare_build_types(arguments: argparse.Namespace, work: Path) -> None:
    data = ROOT / "examples" / "data" / "satimage_train.csv"
    rows = []
    fits: dict[str, float] = {}
    for build_type in ("Release", "Debug"):
        folder = work / build_type
        settings = [
            f"-DCMAKE_BUILD_TYPE={build_type}",
            f"-DCMAKE_CXX_COMPILER={arguments.compiler}",
        ]
        measure(["cmake", "-S", PROGRAMS, "-B", folder, *settings])
        build = measure(["cmake", "--build", folder, "--parallel", str(os.cpu_count() or 1)])
        fit = fits[build_type] = float(subprocess.check_output([folder / "svc_fit", data]))
        rows.append([build_type, str(build), f"{fit:.3f} s ({fit / fits['Release']:.2f}x)"])
    header = ["Build type", "Building the library and the program", "The fit"]
    print_table("An SVC<RBF> on satimage with kmlp::compiled, on one thread", header, rows)


def main() -> None:
    parts = {"programs": compare_programs, "debug": compare_build_types}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--other", type=Path, help="the include folder of another release")
    parser.add_argument("--compiler", default="g++")
    parser.add_argument("--eigen", default="/usr/include/eigen3", help="Eigen's include folder")
    parser.add_argument("--repetitions", type=int, default=1, help="of which the least counts")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        for name, part in parts.items():
            if arguments.only in (None, name):
                part(arguments, Path(work))


if __name__ == "__main__":
    main()
