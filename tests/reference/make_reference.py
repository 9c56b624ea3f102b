"""Computes the values in tests/data/reference from the inputs there, without kmlp.

It needs scikit-learn, NumPy, SciPy and LIBSVM's svm-train. It compares its results with the
committed files, or with --write it writes them to a folder.
"""

import argparse
import csv
import sys
from pathlib import Path

import numpy as np

from common import REFERENCE, Table, Tables
from decomposition import kernel_cca, kernel_pca
from methods import further_methods
from metrics import class_metrics
from regression import gaussian_processes, kernel_ridge
from svm import one_against_one, single_machines

DIGITS = 12
METRIC_DIGITS = 15  # The metrics are compared within 1e-12.
TOLERANCE = 1e-9  # the tightest with which a test reads the other files
# Results of LIBSVM's single-precision solver depend on its version. No test compares with them.
ROUGH_TOLERANCE = 1e-4


def is_rough(path: str, column: str) -> bool:
    if not path.startswith("svm/") or column == "value_refined":
        return False
    return column.startswith("value") or column in (
        "coef",
        "intercept",
        "objective_libsvm",
        "refinement_gap",
    )


def write(table: Table, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    digits = METRIC_DIGITS if path.parent.name == "metrics" else DIGITS
    with path.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(table)
        for row in zip(*(np.asarray(column) for column in table.values()), strict=True):
            writer.writerow(cell if isinstance(cell, str) else f"{cell:.{digits}g}" for cell in row)


def differing_columns(path: str, table: Table) -> list[str]:
    with (REFERENCE / f"{path}.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    if header != list(table):
        return ["the header"]
    differing = []
    for name, cells in zip(header, zip(*rows, strict=True), strict=True):
        computed = np.asarray(table[name])
        if computed.dtype.kind == "U" or len(computed) != len(cells):
            agrees = tuple(computed) == cells
        else:
            tolerance = ROUGH_TOLERANCE if is_rough(path, name) else TOLERANCE
            # The relative part allows for the rounding of the stored numbers.
            stored = np.array(cells, dtype=float)
            agrees = np.allclose(computed, stored, rtol=10.0 ** (1 - DIGITS), atol=tolerance)
        if not agrees:
            differing.append(name)
    return differing


def check(tables: Tables) -> bool:
    committed = {f"{path.parent.name}/{path.stem}" for path in REFERENCE.glob("*/*.csv")}
    problems = [
        f"{path} is not computed"
        for path in sorted(committed - tables.keys())
        if not path.startswith("inputs/")
    ]
    for path, table in tables.items():
        problems += [f"{path} differs in {column}" for column in differing_columns(path, table)]
    print("\n".join(problems) or f"All {len(tables)} files agree.")
    return not problems


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", type=Path, metavar="FOLDER")
    folder = parser.parse_args().write
    tables = (
        single_machines()
        | one_against_one()
        | kernel_ridge()
        | gaussian_processes()
        | kernel_pca()
        | kernel_cca()
        | class_metrics()
        | further_methods()
    )
    if folder is None:
        return 0 if check(tables) else 1
    for path, table in tables.items():
        write(table, folder / f"{path}.csv")
    return 0


if __name__ == "__main__":
    sys.exit(main())
