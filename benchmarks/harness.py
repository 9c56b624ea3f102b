"""Runs a Google Benchmark program, and prints tables."""

import json
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

Measurement = dict[str, float]
TIMES = {"real_time", "fit", "predict", "predict_one", "median", "p99"}


@dataclass(frozen=True)
class Setup:
    programs: Path
    data: Path
    repetitions: int
    peer_python: Path | None  # an interpreter that has scikit-learn
    peers: list[str]
    fashion: Path  # the folder of Fashion-MNIST

    def folder_of(self, data: str) -> Path:
        return self.fashion if data.startswith("fashion") else self.data

    def has(self, data: str) -> bool:
        """Whether the folder holds this data set. It says so if not."""
        stem = "t10k" if data.startswith("fashion") else data.split(":")[0]
        found = data.startswith("generated") or any(self.folder_of(data).glob(stem + "*"))
        if not found:
            print(f"\nSkipped {data}, which {self.folder_of(data)} lacks")
        return found


def run_program(setup: Setup, name: str, *arguments: str) -> dict[str, Measurement]:
    """The least times of each benchmark. Repetitions are interleaved against drift."""
    command = [
        str(setup.programs / f"bench_{name}"),
        *arguments,
        "--benchmark_format=json",
        f"--benchmark_repetitions={setup.repetitions}",
        "--benchmark_enable_random_interleaving=true",
    ]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    best: dict[str, Measurement] = {}
    for run in json.loads(output)["benchmarks"]:
        key = run["name"].split("/iterations:")[0]
        if run["run_type"] != "iteration":
            continue
        kept = best.setdefault(key, run)
        for field in TIMES & run.keys():
            kept[field] = min(kept[field], run[field])
    return best


def run_python_peer(setup: Setup, script: str, *arguments: str) -> Measurement | None:
    """None if the peer is missing."""
    if not setup.peer_python:
        return None
    path = Path(__file__).with_name(script)
    run = subprocess.run([setup.peer_python, path, *arguments], stdout=subprocess.PIPE)
    if run.returncode == 3:
        return None
    run.check_returncode()
    measurement: Measurement = json.loads(run.stdout)
    return measurement


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = [list(header), *map(list, rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    print(f"\n{title}\n")
    for line in lines:
        print("| " + " | ".join(c.ljust(w) for c, w in zip(line, widths, strict=True)) + " |")


def print_mean(what: str, ratios: Sequence[float]) -> None:
    if ratios:
        print(f"{what}: {geometric_mean(ratios):.1f}x (geometric mean of {len(ratios)})")
