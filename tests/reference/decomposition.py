"""Kernel PCA and kernel CCA. In each component, the largest training score is positive."""

from typing import Any

import numpy as np
from scipy.linalg import block_diag, eigh
from sklearn.decomposition import KernelPCA

from common import Array, Tables, centred_gram, numbered, read_input, read_split, signs_of_largest

PCA_CASES: list[dict[str, Any]] = [
    {"kernel": "rbf", "gamma": 0.2},
    {"kernel": "poly", "gamma": 0.1, "coef0": 1, "degree": 3},
    {"kernel": "linear"},
]
PCA_COMPONENTS = 5
CCA_PAIRS = 3


def kernel_pca() -> Tables:
    data = read_split("wine")
    tables: Tables = {}
    for settings in PCA_CASES:
        model = KernelPCA(PCA_COMPONENTS, eigen_solver="dense", **settings)
        scores = model.fit_transform(data.x)
        signs = signs_of_largest(scores)
        stem = f"kpca/kpca_{settings['kernel']}"
        tables[f"{stem}_eigenvalues"] = {
            "eigenvalue": model.eigenvalues_,
            "share_of_trace": model.eigenvalues_ / np.trace(centred_gram(settings, data.x, data.x)),
        }
        tables[f"{stem}_train"] = numbered("pc", scores * signs)
        tables[f"{stem}_test"] = numbered("pc", model.transform(data.test) * signs)
    return tables


def solve_cca(kx: Array, ky: Array, form: str, kappa: float) -> tuple[Array, Array, Array]:
    """The largest rho, with a and b, of [0, Kx Ky; Ky Kx, 0] [a; b] = rho [Rx, 0; 0, Ry] [a; b].

    R is K^2 + kappa K in the form "ridge", and (K + kappa I)^2 in the form "squared". The problem is
    solved in the range of each K.
    """
    bases, images, penalties = [], [], []
    for k in (kx, ky):
        values, vectors = eigh(k)
        kept = values > 1e-12 * values[-1]
        values, vectors = values[kept], vectors[:, kept]
        bases.append(vectors)
        images.append(vectors * values)
        penalty = values * (values + kappa) if form == "ridge" else (values + kappa) ** 2
        penalties.append(np.diag(penalty))
    rank = bases[0].shape[1]
    right = block_diag(*penalties)
    left = np.zeros_like(right)
    left[:rank, rank:] = images[0].T @ images[1]
    rho, pairs = eigh(left + left.T, right)
    pairs = pairs[:, ::-1][:, :CCA_PAIRS]
    return rho[::-1][:CCA_PAIRS], bases[0] @ pairs[:rank], bases[1] @ pairs[rank:]


def linear_correlations(x: Array, y: Array) -> Array:
    """Classical CCA: the singular values of Qx' Qy, with Q an orthonormal basis of a centred view."""
    qx, qy = (np.linalg.qr(view - view.mean(axis=0))[0] for view in (x, y))
    return np.asarray(np.linalg.svd(qx.T @ qy, compute_uv=False))


def kernel_cca() -> Tables:
    """The scores u and v are scaled to a mean square of 1 on the training rows."""
    wine = read_split("wine")
    # The kernel, kappa, the number of columns in the first view, and the rows by the files' names.
    cases: list[tuple[dict[str, Any], float, int, dict[str, Array]]] = [
        ({"kernel": "linear"}, 1e-6, 3, {"train": read_input("linnerud")}),
        ({"kernel": "rbf", "gamma": 0.5}, 0.5, 6, {"train": wine.x, "test": wine.test}),
    ]
    tables: Tables = {}
    for settings, kappa, width, parts in cases:
        x, y = parts["train"][:, :width], parts["train"][:, width:]
        kx, ky = centred_gram(settings, x, x), centred_gram(settings, y, y)
        for form in ("ridge", "squared"):
            stem = f"kcca/kcca_{settings['kernel']}_{form}"
            rho, a, b = solve_cca(kx, ky, form, kappa)
            signs = signs_of_largest(kx @ a)
            a = a * signs / np.sqrt(np.mean((kx @ a) ** 2, axis=0))
            b = b * signs / np.sqrt(np.mean((ky @ b) ** 2, axis=0))
            tables[f"{stem}_correlations"] = {
                "rho": rho,
                "train_correlation": np.mean((kx @ a) * (ky @ b), axis=0),
            }
            if settings["kernel"] == "linear":
                tables[f"{stem}_correlations"]["cancor"] = linear_correlations(x, y)
            for part, rows in parts.items():
                tables[f"{stem}_{part}"] = {
                    **numbered("u", centred_gram(settings, rows[:, :width], x) @ a),
                    **numbered("v", centred_gram(settings, rows[:, width:], y) @ b),
                }
    return tables
