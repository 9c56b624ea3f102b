"""The time of one prediction beside FANN and LIBSVM, and what distillation loses."""

import json
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness import Setup, print_table, run_program

WORKLOADS = ["latency", "distill"]

# The paper's shapes, networks of the least and the greatest default size, and two SVMs.
LATENCY_CASES = [
    ("mlp", "shuttle", "units=20"),
    ("mlp", "pendigits", "units=34"),
    ("mlp", "satimage", "units=74"),
    ("mlp", "pendigits", "units=128"),
    ("mlp", "letter", "units=512"),
    ("svc", "satimage", "gamma=1 c=4"),
    ("svc", "letter", "gamma=2 c=16"),
]


def latency_row(setup: Setup, model: str, data: str, settings: str) -> list[str]:
    runs = run_program(setup, "latency", str(setup.data), "", model, data, *settings.split())
    bare, peer = runs["bare"], runs.get("peer")
    quantiles = ("median", "p99")
    return [
        f"{model}, {data}, {settings}",
        *(f"{1e9 * bare[q]:.0f}" for q in quantiles),
        *(f"{peer[q] / bare[q]:.1f}x" if peer else "missing" for q in quantiles),
        *(f"{runs[form]['median'] / bare['median'] - 1:+.0%}" for form in ("pipeline", "AnyModel")),
    ]


def run_command(setup: Setup, *arguments: str | Path) -> dict[str, Any]:
    command = [setup.programs.parent / "kmlp", *arguments, "--json", "--quiet"]
    result: dict[str, Any] = json.loads(subprocess.check_output(command))
    return result


def distillation_row(setup: Setup, data: str, teacher_command: str, units: int) -> list[str]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        train, test = (setup.data / f"{data}_{part}.csv" for part in ("train", "test"))
        if not train.exists():  # Every fifth row is a test row.
            header, *lines = (setup.data / f"{data}.csv").read_text().splitlines(keepends=True)
            train, test = folder / "train.csv", folder / "test.csv"
            train.write_text(header + "".join(line for i, line in enumerate(lines) if i % 5 != 4))
            test.write_text(header + "".join(lines[4::5]))
        model = folder / "teacher.kmlp"
        run_command(setup, *teacher_command.split(), train, "--out", model)
        arguments = [
            "--test",
            str(test),
            "--hidden-units",
            str(units),
            "--out",
            str(folder / "student.kmlp"),
        ]
        result = run_command(setup, "distill", model, train, *arguments)
        metric = "accuracy" if "accuracy" in result["teacher"] else "r2"
        seconds = [
            min(
                run_command(setup, "predict", path, train, "--threads", "1", "--out", "/dev/null")[
                    "predict_seconds"
                ]
                for _ in range(setup.repetitions)
            )
            for path in (model, folder / "student.kmlp")
        ]
    scores = [f"{result[who][metric]:.4f}" for who in ("teacher", "student")]
    return [
        data,
        teacher_command,
        str(units),
        *scores,
        f"{seconds[0] / seconds[1]:.0f}x",
        f"{result['fit_seconds']:.0f}",
    ]


def report(setup: Setup, workload: str) -> None:
    if workload == "latency":
        print_table(
            "One prediction in float, in ns and against fann_run or svm_predict",
            ["Model", "median", "99%", "median, peer", "99%, peer", "pipeline", "AnyModel"],
            [
                latency_row(replace(setup, repetitions=5), *case)
                for case in LATENCY_CASES
                if setup.has(case[1])
            ],
        )
        return
    cases = [("letter", "tune", 256), ("california_housing", "train --model auto", 256)]
    print_table(
        "Distillation, with the test scores",
        ["Data", "Teacher", "units", "teacher", "student", "prediction", "distilling, s"],
        [distillation_row(setup, *case) for case in cases if setup.has(case[0])],
    )
