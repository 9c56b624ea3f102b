"""The reports on accuracy with default settings on real tables, beside boosted trees."""

import csv
import json
import math
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, geometric_mean

import chart
from harness import Setup, print_table, run_python_peer

WORKLOADS = ["tables", "tables-large"]
TABLES = [
    "airfoil",
    "ames",
    "bank_marketing",
    "bike_sharing",
    "car",
    "churn",
    "covertype",
    "cpu_act",
    "credit_g",
    "kin8nm",
    "magic",
    "power_plant",
    "protein",
    "segment",
    "wine_quality",
]
PEERS = {"CatBoost": "catboost", "LightGBM": "lightgbm"}
MODELS = {
    "auto": ["--model", "auto"],
    "rfm": ["--model", "rfm"],
    "accurate mlp": ["--model", "mlp", "--accurate"],
    "svm": ["--probabilities"],
}
MOST_ROWS = 5000  # of training, and of testing, in the workload "tables"
LARGE = 10000  # "tables-large" takes the tables with more rows


@dataclass(frozen=True)
class Result:
    error: float  # the RMSE, or the root of the Brier score
    accuracy: float | None
    seconds: float
    megabytes: float = 0


@dataclass(frozen=True)
class Split:
    train: Path
    test: Path
    predictions: Path
    is_classification: bool

    def score(self, seconds: float, megabytes: float = 0) -> Result:
        with self.test.open() as test, self.predictions.open() as predictions:
            pairs = list(zip(csv.DictReader(test), csv.DictReader(predictions), strict=True))
        if not self.is_classification:
            squares = [(float(row["target"]) - float(p["prediction"])) ** 2 for row, p in pairs]
            return Result(math.sqrt(fmean(squares)), None, seconds, megabytes)
        squares, hits = [], []
        for row, cells in pairs:
            truth = f"probability_{row['class']}"
            p = {name: float(cell) for name, cell in cells.items() if name != "prediction"}
            # |p - e|^2 = |p|^2 - 2 p_truth + 1, for the unit vector e of the true class
            squares.append(sum(value**2 for value in p.values()) - 2 * p.get(truth, 0) + 1)
            hits.append(max(p, key=p.__getitem__) == truth)
        return Result(math.sqrt(fmean(squares)), fmean(hits), seconds, megabytes)


def split_table(table: Path, is_large: bool, work: Path) -> Split | None:
    """None if the table is too small for the workload."""
    header, *rows = table.read_text().splitlines(keepends=True)
    if is_large and len(rows) <= LARGE:
        return None
    cut = len(rows) * 4 // 5 if is_large else min(MOST_ROWS, len(rows) * 3 // 4)
    is_classification = header.strip().endswith("class")
    split = Split(work / "train.csv", work / "test.csv", work / "predicted.csv", is_classification)
    split.train.write_text("".join([header, *rows[:cut]]))
    split.test.write_text("".join([header, *rows[cut : None if is_large else cut + MOST_ROWS]]))
    return split


def run_kmlp(setup: Setup, flags: list[str], split: Split) -> Result:
    command = str(setup.programs.parent / "kmlp")
    model = str(split.train.with_suffix(".kmlp"))
    task = "classification" if split.is_classification else "regression"
    if not split.is_classification:
        flags = [flag for flag in flags if flag != "--probabilities"]
    train = [command, "train", str(split.train), "--task", task, "--out", model, *flags]
    with subprocess.Popen(
        [*train, "--threads", "1", "--json", "--quiet"], stdout=subprocess.PIPE
    ) as run:
        assert run.stdout
        seconds = json.load(run.stdout)["fit_seconds"]
        usage = os.wait4(run.pid, 0)[2]
    predict = [command, "predict", model, str(split.test), "--quiet"]
    predict += ["--probabilities"] if split.is_classification else []
    split.predictions.write_bytes(subprocess.check_output(predict))
    return split.score(seconds, usage.ru_maxrss / 1024)  # Linux counts in kB


def measure(setup: Setup, split: Split, models: list[str]) -> dict[str, Result]:
    results = {}
    for name, peer in PEERS.items():
        files = map(str, (split.train, split.test, split.predictions))
        if timing := run_python_peer(setup, "peer_trees.py", peer, *files):
            results[name] = split.score(timing["fit"])
    return results | {name: run_kmlp(setup, MODELS[name], split) for name in models}


def report(setup: Setup, workload: str, chart_file: Path | None) -> None:
    is_large = workload == "tables-large"
    results = {}
    with tempfile.TemporaryDirectory() as work:
        for name in filter(setup.has, TABLES):
            if split := split_table(setup.data / f"{name}.csv", is_large, Path(work)):
                results[name] = measure(setup, split, ["auto"] if is_large else list(MODELS))
    if not results:
        return
    models = list(next(iter(results.values())))
    if "CatBoost" not in models:
        print(f"\nSkipped {workload}, since CatBoost or LightGBM is not installed")
        return

    ratios = {
        name: {model: runs[model].error / runs["CatBoost"].error for model in models}
        for name, runs in results.items()
    }
    rows = [[name, *(f"{ratio:.3f}" for ratio in row.values())] for name, row in ratios.items()]
    columns = [[runs[model] for runs in results.values()] for model in models]
    by_model = [[row[model] for row in ratios.values()] for model in models]
    accuracies = [[r.accuracy for r in column if r.accuracy is not None] for column in columns]
    peaks = [max(r.megabytes for r in column) for column in columns]
    rows += [
        ["geometric mean", *(f"{geometric_mean(column):.3f}" for column in by_model)],
        ["better on", *(str(sum(ratio < 1 for ratio in column)) for column in by_model)],
        ["mean accuracy", *(f"{fmean(column):.4f}" if column else "" for column in accuracies)],
        ["seconds to fit", *(f"{sum(r.seconds for r in column):.1f}" for column in columns)],
        ["peak MB", *(f"{peak:.0f}" if peak else "" for peak in peaks)],
    ]
    print_table(f"{workload}: the error over CatBoost's, on one thread", ["Table", *models], rows)
    if chart_file and not is_large:
        gains = {
            name: {m: 1 / row[m] for m in ("auto", "LightGBM")} for name, row in ratios.items()
        }
        ranked = dict(sorted(gains.items(), key=lambda item: -item[1]["auto"]))
        chart.save(ranked, chart_file, "CatBoost's test error over this model's", digits=2)
