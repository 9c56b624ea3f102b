"""The inputs, the kernels and the tables that all reference values share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics.pairwise import pairwise_kernels

Array = NDArray[np.float64]
Table = dict[str, ArrayLike]  # columns by name
Tables = dict[str, Table]  # by their paths in the reference folder, without ".csv"

REFERENCE = Path(__file__).resolve().parents[1] / "data" / "reference"


@dataclass(frozen=True)
class Split:
    x: Array
    y: Array
    test: Array


def read_input(name: str) -> Array:
    return np.loadtxt(REFERENCE / "inputs" / f"{name}.csv", delimiter=",", skiprows=1)


def read_split(name: str) -> Split:
    """The last column of each file is the target."""
    train, test = read_input(f"{name}_train"), read_input(f"{name}_test")
    return Split(train[:, :-1].copy(), train[:, -1].copy(), test[:, :-1].copy())


def gram(settings: dict[str, Any], a: Array, b: Array) -> Array:
    """The matrix of the kernel that the settings of a scikit-learn estimator describe."""
    parameters = {key: settings[key] for key in ("gamma", "coef0", "degree") if key in settings}
    return np.asarray(pairwise_kernels(a, b, metric=settings["kernel"], **parameters))


def centred_gram(settings: dict[str, Any], a: Array, train: Array) -> Array:
    """The kernel of `a` against `train`, less the mean of `train` in feature space."""
    own, cross = gram(settings, train, train), gram(settings, a, train)
    return np.asarray(cross - own.mean(axis=0) - cross.mean(axis=1, keepdims=True) + own.mean())


def signs_of_largest(scores: Array) -> Array:
    """For each column, the sign of its element of largest magnitude."""
    return np.asarray(np.sign(scores[np.abs(scores).argmax(axis=0), np.arange(scores.shape[1])]))


def numbered(prefix: str, matrix: Array) -> Table:
    return {f"{prefix}{number}": column for number, column in enumerate(matrix.T, start=1)}


def table_of(rows: list[dict[str, Any]]) -> Table:
    return {name: [row[name] for row in rows] for name in rows[0]}
