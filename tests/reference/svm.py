"""Support vector machines by scikit-learn, refined to the optimum in double precision.

A machine is f(x) = sum of c_i k(x_i, x) + b. LIBSVM, which scikit-learn uses, keeps kernel values
in single precision, so its c and b miss the optimum by up to 1e-5. It does find which coefficients
are zero, free or at their bound, and the optimality conditions are then linear equations.
"""

import re
import subprocess
import tempfile
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import svm

from common import Array, Table, Tables, gram, read_split, table_of

TOLERANCE = 1e-8
POLY = {"kernel": "poly", "gamma": 0.1, "coef0": 1, "degree": 3}


def rbf(gamma: float) -> dict[str, Any]:
    return {"kernel": "rbf", "gamma": gamma}


# The name of each case, its input, its estimator and that estimator's settings.
CASES: list[tuple[str, str, str, dict[str, Any]]] = [
    ("svr_rbf", "diabetes", "SVR", {**rbf(0.1), "C": 1, "epsilon": 0.1}),
    ("svr_linear", "diabetes", "SVR", {"kernel": "linear", "C": 1, "epsilon": 0.1}),
    ("svr_poly", "diabetes", "SVR", {**POLY, "C": 0.5, "epsilon": 0.2}),
    ("nusvr_rbf", "diabetes", "NuSVR", {**rbf(0.1), "C": 1, "nu": 0.4}),
    ("svc_rbf", "breast_cancer", "SVC", {**rbf(0.1), "C": 10}),
    ("svc_linear", "breast_cancer", "SVC", {"kernel": "linear", "C": 1}),
    ("svc_poly", "breast_cancer", "SVC", {**POLY, "C": 1}),
    (
        "svc_sigmoid",
        "breast_cancer",
        "SVC",
        {"kernel": "sigmoid", "gamma": 0.02, "coef0": -1, "C": 10},
    ),
    (
        "svc_rbf_weighted",
        "breast_cancer",
        "SVC",
        {**rbf(0.1), "C": 2, "class_weight": {-1: 0.5, 1: 3}},
    ),
    ("svc_rbf_sonar", "sonar", "SVC", {**rbf(0.15), "C": 2}),
    ("nusvc_rbf", "sonar", "NuSVC", {**rbf(0.05), "nu": 0.4}),
    ("oneclass_rbf", "breast_cancer", "OneClassSVM", {**rbf(0.2), "nu": 0.1}),
]
MULTICLASS_CASES = [("wine", {**rbf(0.2), "C": 2}), ("glass", {**rbf(1), "C": 10})]


@dataclass(frozen=True)
class Machine:
    coefficients: Array  # one for each training row
    intercept: float
    objective: float  # the minimum of the dual problem
    bounded: int
    equivalent_c: float  # of a nu-SVC
    found_epsilon: float  # of a nu-SVR


def refine(kind: str, settings: dict[str, Any], k: Array, y: Array, rough: Array) -> Machine:
    """Solves the optimality conditions for the free coefficients among `rough`.

    With s_i the sign of c_i, each free row has (K c)_i + b + s_i m = t_i. In the nu formulations m
    is unknown and the sum of |c_i| is given. In an SVR m is epsilon, and otherwise 0.
    """
    rows = len(y)
    if kind == "NuSVC":
        rough = rough / np.abs(rough).max()  # back to the bound 1, from LIBSVM's margin of 1
    weights = settings.get("class_weight", {})
    bounds = settings.get("C", 1) * np.array([weights.get(label, 1) for label in y])
    signs = np.sign(rough)
    is_bounded = np.abs(rough) >= bounds * (1 - 1e-12)
    free = np.flatnonzero((rough != 0) & ~is_bounded)
    c = np.where(is_bounded, signs * bounds, 0.0)

    epsilon = settings.get("epsilon", 0)
    targets = np.zeros(rows) if kind in ("NuSVC", "OneClassSVM") else y
    nu_total = settings.get("nu", 0) * settings.get("C", 1) * rows
    constraints = [np.ones(rows)]
    totals = [nu_total if kind == "OneClassSVM" else 0]
    if kind in ("NuSVC", "NuSVR"):
        constraints.append(signs)
        totals.append(nu_total)
    a = np.array(constraints)
    system = np.block(
        [[k[np.ix_(free, free)], a[:, free].T], [a[:, free], np.zeros((len(a), len(a)))]]
    )
    right = np.concatenate([(targets - epsilon * signs - k @ c)[free], totals - a @ c])
    solution = np.linalg.solve(system, right)
    c[free] = solution[: len(free)]
    intercept = solution[len(free)]
    m = solution[-1] if len(a) == 2 else epsilon

    # The other conditions: no free coefficient left its interval, no row of a bounded one has room
    # to spare, and no row of a zero one violates its margin or tube.
    residuals = targets - k @ c - intercept
    assert np.all((signs[free] * c[free] > 0) & (np.abs(c[free]) < bounds[free]))
    assert np.all((signs * residuals)[is_bounded] >= m - 1e-10)
    pull = {"SVC": y * residuals, "NuSVC": y * residuals, "OneClassSVM": residuals}
    assert np.all(pull.get(kind, np.abs(residuals))[rough == 0] <= m + 1e-10)

    scale = -1 / m if kind == "NuSVC" else 1
    c *= scale
    return Machine(
        coefficients=c,
        intercept=scale * intercept,
        objective=c @ k @ c / 2 - targets @ c + epsilon * np.abs(c).sum(),
        bounded=int(is_bounded.sum()),
        equivalent_c=scale if kind == "NuSVC" else 0,
        found_epsilon=m if kind == "NuSVR" else 0,
    )


def libsvm_objective(kind: str, settings: dict[str, Any], x: Array, y: Array) -> float:
    """What LIBSVM's own program prints, as a check on the objective's definition."""
    flags = {"gamma": "-g", "coef0": "-r", "degree": "-d", "C": "-c", "epsilon": "-p", "nu": "-n"}
    arguments = [
        *("-s", ["SVC", "NuSVC", "OneClassSVM", "SVR", "NuSVR"].index(kind)),
        *("-t", ["linear", "poly", "rbf", "sigmoid"].index(settings["kernel"])),
        *("-e", TOLERANCE),
    ]
    for name in flags.keys() & settings.keys():
        arguments += [flags[name], settings[name]]
    for label, weight in settings.get("class_weight", {}).items():
        arguments += [f"-w{label}", weight]
    lines = (
        f"{target} " + " ".join(f"{index}:{value}" for index, value in enumerate(row, start=1))
        for row, target in zip(x, y, strict=True)
    )
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "data").write_text("\n".join(lines) + "\n")
        command = ["svm-train", *map(str, arguments), "data", "model"]
        output = subprocess.check_output(command, cwd=folder, text=True)
    return float(re.findall(r"obj = ([^,]+),", output)[0])


def summary_of(machine: Machine, rough_intercept: float, printed: float) -> dict[str, Any]:
    return {
        "objective": machine.objective,
        "objective_libsvm": printed,
        "intercept": rough_intercept,
        "intercept_refined": machine.intercept,
        "n_sv": np.count_nonzero(machine.coefficients),
        "n_bounded": machine.bounded,
    }


def single_machines() -> Tables:
    tables: Tables = {}
    summary = []
    for name, source, kind, settings in CASES:
        data = read_split(source)
        model = getattr(svm, kind)(**settings, tol=TOLERANCE).fit(data.x, data.y)
        rough = np.zeros(len(data.y))
        rough[model.support_] = model.dual_coef_[0]
        machine = refine(kind, settings, gram(settings, data.x, data.x), data.y, rough)

        is_regression = kind.endswith("SVR")
        values = model.predict(data.test) if is_regression else model.decision_function(data.test)
        refined = gram(settings, data.test, data.x) @ machine.coefficients + machine.intercept
        labels: Table = {} if is_regression else {"label": model.predict(data.test)}
        tables[f"svm/{name}_test"] = {"value": values, "value_refined": refined, **labels}
        support = model.support_
        tables[f"svm/{name}_coef"] = {
            "row": support,
            "coef": rough[support],
            "coef_refined": machine.coefficients[support],
        }
        printed = libsvm_objective(kind, settings, data.x, data.y)
        summary.append(
            {
                "case": name,
                **summary_of(machine, model.intercept_[0], printed),
                "equivalent_c": machine.equivalent_c,
                "found_epsilon": machine.found_epsilon,
                "refinement_gap": float(f"{np.abs(values - refined).max():.1e}"),
            }
        )
    return {**tables, "svm/summary": table_of(summary)}


def one_against_one() -> Tables:
    """A positive value_a_b is a vote for a. A tie goes to the smallest label."""
    tables: Tables = {}
    summary = []
    for source, settings in MULTICLASS_CASES:
        data = read_split(source)
        model = svm.SVC(**settings, tol=TOLERANCE, decision_function_shape="ovo")
        values = model.fit(data.x, data.y).decision_function(data.test)
        classes = model.classes_.astype(int)
        # Row j of dual_coef_ has each support vector's coefficient against its jth other class.
        against = np.zeros((len(classes) - 1, len(data.y)))
        against[:, model.support_] = model.dual_coef_
        votes = np.zeros((len(data.test), len(classes)))
        rough_columns: Table = {}
        refined_columns: Table = {}
        for pair, (i, j) in enumerate(combinations(range(len(classes)), 2)):
            a, b = classes[i], classes[j]
            rows = (data.y == a) | (data.y == b)
            x, y = data.x[rows], np.where(data.y[rows] == a, 1.0, -1.0)
            rough = np.where(data.y == a, against[j - 1], against[i])[rows]
            machine = refine("SVC", settings, gram(settings, x, x), y, rough)
            refined = gram(settings, data.test, x) @ machine.coefficients + machine.intercept
            rough_columns[f"value_{a}_{b}"] = values[:, pair]
            refined_columns[f"refined_{a}_{b}"] = refined
            votes[:, i] += refined > 0
            votes[:, j] += refined <= 0
            printed = libsvm_objective("SVC", settings, x, y)
            summary.append(
                {
                    "case": f"multiclass_{source}",
                    "positive": a,
                    "negative": b,
                    **summary_of(machine, model.intercept_[pair], printed),
                    "n_sv_whole_model": len(model.support_),
                }
            )
        winners = votes == votes.max(axis=1, keepdims=True)
        tables[f"svm/multiclass_{source}_test"] = {
            **rough_columns,
            **refined_columns,
            "vote_tied": (winners.sum(axis=1) > 1).astype(int),
            "label": model.predict(data.test),
        }
    return {**tables, "svm/summary_multiclass": table_of(summary)}
