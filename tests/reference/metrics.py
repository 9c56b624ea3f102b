"""A classifier's scores by scikit-learn, on made-up outputs with ties and weights."""

from typing import Any

import numpy as np
from sklearn import metrics
from sklearn.calibration import calibration_curve

from common import Array, Table, Tables, numbered, table_of

ROWS = 120
STEPS = 16  # Probabilities are multiples of 1 / STEPS, so they tie often, and some are 0.


def outputs(labels: list[int], seed: int) -> tuple[Array, Array, Array, Array]:
    """The true and the predicted labels, the probabilities, and the weights."""
    random = np.random.RandomState(seed)
    shares = np.arange(len(labels), 0, -1) ** 2.0
    own = random.choice(len(labels), ROWS, p=shares / shares.sum())
    leanings = random.dirichlet(np.ones(len(labels)), ROWS) + 0.3 * np.eye(len(labels))[own]
    counts = [random.multinomial(STEPS, leaning / leaning.sum()) for leaning in leanings]
    probabilities = np.array(counts) / STEPS
    names = np.array(labels, dtype=float)
    weights = random.randint(1, 20, ROWS) / 4
    return names[own], names[probabilities.argmax(axis=1)], probabilities, weights


def scores(truth: Array, predicted: Array, p: Array, weights: Array | None) -> dict[str, float]:
    weighted: dict[str, Any] = {"sample_weight": weights}
    labels = np.unique(truth)
    one_hot = truth[:, None] == labels
    result = {
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, predicted, **weighted),
        "matthews_correlation": metrics.matthews_corrcoef(truth, predicted, **weighted),
        "log_loss": metrics.log_loss(truth, p, **weighted),
        "brier_score": metrics.brier_score_loss(truth, p, pos_label=labels[-1], **weighted),
        "log_loss first": metrics.log_loss(one_hot[:, 0], p[:, 0], **weighted),
        "brier_score first": metrics.brier_score_loss(one_hot[:, 0], p[:, 0], **weighted),
    }
    of_labels = {
        "precision": metrics.precision_score,
        "recall": metrics.recall_score,
        "f1": metrics.f1_score,
    }
    of_scores = {
        "roc_auc": metrics.roc_auc_score,
        "average_precision": metrics.average_precision_score,
    }
    for average in ("macro", "weighted", "micro"):
        for name, score in of_labels.items():
            result[f"{name} {average}"] = score(truth, predicted, average=average, **weighted)
        for name, score in of_scores.items():
            result[f"{name} {average}"] = score(one_hot, p, average=average, **weighted)
    for which, column in (("first", 0), ("last", -1)):
        is_predicted = predicted == labels[column]
        for name, score in of_labels.items():
            result[f"{name} {which}"] = score(one_hot[:, column], is_predicted, **weighted)
        for name, score in of_scores.items():
            result[f"{name} {which}"] = score(one_hot[:, column], p[:, column], **weighted)
    return result


def curves(truth: Array, p: Array, weights: Array) -> dict[str, Table]:
    is_positive = truth == truth.max()
    false, true, thresholds = metrics.roc_curve(
        is_positive, p[:, -1], sample_weight=weights, drop_intermediate=False
    )
    observed, predicted = calibration_curve(is_positive, p[:, -1], n_bins=8)
    return {
        "roc": {"threshold": thresholds[1:], "false": false[1:], "true": true[1:]},
        "calibration": {"predicted": predicted, "observed": observed},
    }


def class_metrics() -> Tables:
    tables: Tables = {}
    for name, labels in (("two", [-1, 1]), ("four", [-3, 0, 2, 7])):
        truth, predicted, p, weights = outputs(labels, len(labels))
        columns: Table = {"truth": truth, "predicted": predicted, "weight": weights}
        tables[f"metrics/{name}_outputs"] = columns | numbered("p", p)
        plain, weighted = (scores(truth, predicted, p, w) for w in (None, weights))
        tables[f"metrics/{name}_scores"] = table_of(
            [{"metric": key, "plain": plain[key], "weighted": weighted[key]} for key in plain]
        )
        for curve, table in curves(truth, p, weights).items():
            tables[f"metrics/{name}_{curve}"] = table
    return tables
