"""Fisher's discriminant, neighbours, quadratic Bayes, ridge and GP classifiers, and k-means."""

from typing import Any

import numpy as np
from scipy.linalg import eigh
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.cluster import KMeans
from sklearn.decomposition import KernelPCA
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import RBF, ConstantKernel
from sklearn.kernel_ridge import KernelRidge
from sklearn.neighbors import KNeighborsClassifier

from common import Array, Table, Tables, gram, numbered, read_split

SETTINGS: dict[str, Any] = {"kernel": "rbf", "gamma": 0.2}
POLYNOMIAL: dict[str, Any] = {"kernel": "poly", "gamma": 0.1, "coef0": 1, "degree": 3}
REGULARISATION = 0.1
NEIGHBORS = 7
CLUSTERS = 5


def fisher(name: str) -> Tables:
    """M a = ratio (N + mu I) a, with the scale, origin and signs that KernelFisher documents."""
    data = read_split(name)
    k = gram(SETTINGS, data.x, data.x)
    classes = [k[data.y == label] for label in np.unique(data.y)]
    centre = k.mean(axis=0)
    offsets = [rows.mean(axis=0) - centre for rows in classes]
    between = sum(len(c) * np.outer(m, m) for c, m in zip(classes, offsets, strict=True))
    within = sum(len(rows) * np.cov(rows.T, bias=True) for rows in classes)
    ratios, directions = eigh(between, within + REGULARISATION * np.eye(len(k)))
    count = len(classes) - 1
    directions = directions[:, ::-1][:, :count] * np.sqrt(len(k))
    directions *= np.sign(offsets[-1] @ directions)
    return {
        f"methods/fisher_{name}": numbered(
            "z", (gram(SETTINGS, data.test, data.x) - centre) @ directions
        ),
        f"methods/fisher_{name}_ratios": {"ratio": ratios[::-1][:count]},
    }


def ridge_classifier() -> Tables:
    data = read_split("wine")
    targets = np.where(data.y[:, None] == np.unique(data.y), 1.0, -1.0)
    model = KernelRidge(alpha=REGULARISATION, **SETTINGS).fit(data.x, targets)
    return {"methods/ridge_classifier": numbered("f", model.predict(data.test))}


def feature_distances(settings: dict[str, Any], a: Array, b: Array) -> Array:
    own_a, own_b = np.diag(gram(settings, a, a)), np.diag(gram(settings, b, b))
    return np.asarray(np.sqrt(np.maximum(own_a[:, None] + own_b - 2 * gram(settings, a, b), 0)))


def neighbors() -> Tables:
    data = read_split("glass")
    model = KNeighborsClassifier(NEIGHBORS, metric="precomputed")
    model.fit(feature_distances(POLYNOMIAL, data.x, data.x), data.y)
    shares = model.predict_proba(feature_distances(POLYNOMIAL, data.test, data.x))
    return {"methods/neighbors": numbered("p", shares)}


def quadratic_bayes() -> Tables:
    """With the linear kernel, the feature space is that of the data."""
    data = read_split("wine")
    columns = []
    for label in np.unique(data.y):
        rows = data.x[data.y == label]
        covariance = np.cov(rows.T, bias=True) + REGULARISATION * np.eye(rows.shape[1])
        density = multivariate_normal(rows.mean(axis=0), covariance)
        columns.append(np.log(len(rows)) + density.logpdf(data.test))
    scores = np.column_stack(columns)
    return {"methods/quadratic_bayes": numbered("s", scores - logsumexp(scores, axis=1)[:, None])}


def gaussian_process_classifier(name: str) -> Tables:
    """scikit-learn gives the mean log likelihood of the latent functions, and kmlp their sum."""
    data = read_split(name)
    kernel = ConstantKernel(4.0) * RBF(1 / np.sqrt(2 * SETTINGS["gamma"]))
    model = GaussianProcessClassifier(kernel, optimizer=None).fit(data.x, data.y)
    latents = 1 if model.n_classes_ == 2 else model.n_classes_
    summary: Table = {"log_likelihood": [latents * model.log_marginal_likelihood_value_]}
    if latents == 1:
        learned = GaussianProcessClassifier(kernel).fit(data.x, data.y)
        summary["learned"] = [round(learned.log_marginal_likelihood_value_, 2)]
    return {
        f"methods/gpc_{name}": numbered("p", model.predict_proba(data.test)),
        f"methods/gpc_{name}_summary": summary,
    }


def kmeans() -> Tables:
    """All kernel principal components have the distances of the feature space."""
    scores = KernelPCA(eigen_solver="dense", **SETTINGS).fit_transform(read_split("wine").x)
    inertia = KMeans(CLUSTERS, n_init=10, random_state=0).fit(scores).inertia_
    return {"methods/kmeans": {"inertia": [inertia]}}


def further_methods() -> Tables:
    tables = ridge_classifier() | neighbors() | quadratic_bayes() | kmeans()
    for name in ("wine", "sonar"):
        tables |= fisher(name) | gaussian_process_classifier(name)
    return tables
