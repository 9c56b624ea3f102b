"""The reports on how well the Kernel MLP learns, beside scikit-learn's network and kmlp's SVMs."""

import tempfile
from dataclasses import replace
from statistics import fmean

from dual import WORKLOADS as SVM_WORKLOADS
from harness import Measurement, Setup, print_table, run_program, run_python_peer

PAPER_SETS = [
    "breast_cancer",
    "glass",
    "pendigits",
    "pima",
    "satimage",
    "shuttle",
    "sonar",
    "vehicle",
    "wine",
]
REGRESSION_SETS = ["concrete", "abalone", "california_housing"]
WORKLOADS = ["mlp-defaults", "mlp-kernels", "mlp-tuned", "mlp-cost", "auto"]


def measure(setup: Setup, study: str, data: str, *settings: str) -> dict[str, Measurement]:
    with tempfile.TemporaryDirectory() as folder:
        prefix = f"{folder}/data"
        once = replace(setup, repetitions=1)
        results = run_program(once, "quality", str(setup.data), prefix, study, data, *settings)
        if study == "defaults" and "scikit-learn" in setup.peers:
            task = "regression" if data in REGRESSION_SETS else "classification"
            if peer := run_python_peer(setup, "peer_mlp.py", prefix, task):
                results["scikit-learn"] = peer
    return results


def report_scores(setup: Setup, study: str, sets: list[str]) -> None:
    results = {data: measure(setup, study, data) for data in sets if setup.has(data)}
    rows = []
    for model in sorted({model for runs in results.values() for model in runs}):
        scores = [runs[model]["score"] for runs in results.values()]
        seconds = sum(runs[model]["fit"] for runs in results.values())
        rows.append([model, *(f"{s:.4f}" for s in [*scores, fmean(scores)]), f"{seconds:.2f}"])
    if rows:
        print_table(f"{study}: test scores", ["Model", *results, "mean", "seconds"], rows)


def report_cost(setup: Setup, name: str) -> None:
    workload = SVM_WORKLOADS[name]
    if not setup.has(workload.data):
        return
    settings = (f"{key}={value}" for key, value in workload.parameters.items())
    results = measure(setup, "cost", workload.data, *settings)
    svm = results["SVM"]["predict"]
    print_table(
        f"mlp-cost on {workload.data}, in float",
        ["Kernel/units/batch", "score", "fit seconds", "prediction time over the SVM's"],
        (
            [model, f"{m['score']:.4f}", f"{m['fit']:.2f}", f"{m['predict'] / svm:.3f}"]
            for model, m in sorted(results.items(), key=lambda item: item[1]["predict"])
        ),
    )


def report(setup: Setup, name: str) -> None:
    study = name.removeprefix("mlp-")
    if study == "cost":
        report_cost(setup, "svc-letter")
        report_cost(setup, "svr-california")
    else:
        report_scores(setup, study, PAPER_SETS)
        report_scores(setup, study, REGRESSION_SETS)
