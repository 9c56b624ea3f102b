"""Times one workload in scikit-learn or oneDAL, and prints the measurement as JSON.

Usage: peers.py LIBRARY DTYPE PREFIX MODEL PARAMETERS. It exits with 3 if LIBRARY is missing.
"""

import importlib
import itertools
import json
import sys
import time
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

try:
    import numpy as np
    from sklearn.decomposition import KernelPCA
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels
    from sklearn.kernel_approximation import Nystroem
    from sklearn.kernel_ridge import KernelRidge
    from sklearn.linear_model import Ridge
    from sklearn.metrics import accuracy_score, r2_score
    from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import MinMaxScaler, StandardScaler
except ImportError:
    sys.exit(3)

Array: TypeAlias = np.ndarray[Any, Any]
Estimator: TypeAlias = Any
T = TypeVar("T")


def read(path: str, dtype: str) -> tuple[Array, Array]:
    numbers = np.fromfile(path)
    table = numbers[1:].reshape(-1, int(numbers[0]))
    return np.ascontiguousarray(table[:, :-1], dtype), table[:, -1].astype(dtype)


def timed(action: Callable[[], T]) -> tuple[float, T]:
    """The least of up to three runs, as many as start within five seconds."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 5:
        start = time.perf_counter()
        result = action()
        times.append(time.perf_counter() - start)
    return min(times), result


def svm_objective(model: Estimator, y: Array, gamma: float, epsilon: float | None) -> float:
    """The dual objective in double, summed over the pairs of classes."""
    vectors = np.asarray(model.support_vectors_, float)
    dual = np.asarray(model.dual_coef_, float)

    def quadratic(rows: Array, c: Array) -> float:
        x, c = vectors[rows[c != 0]], c[c != 0]
        norms = (x * x).sum(axis=1)
        total = 0.0
        for at in range(0, len(c), 1000):
            part = slice(at, at + 1000)
            distances = norms[part, None] + norms - 2 * x[part] @ x.T
            total += c[part] @ np.exp(-gamma * distances) @ c
        return total / 2

    everyone = np.arange(len(vectors))
    if epsilon is not None:
        linear = epsilon * np.abs(dual).sum() - dual[0] @ y[model.support_]
        return float(quadratic(everyone, dual[0]) + linear)
    classes = np.searchsorted(model.classes_, y[model.support_])
    total = -np.abs(dual).sum()
    for a, b in itertools.combinations(range(len(model.classes_)), 2):
        rows = everyone[(classes == a) | (classes == b)]
        total += quadratic(rows, np.where(classes[rows] == a, dual[b - 1, rows], dual[a, rows]))
    return float(total)


def make_search(machine: Estimator, name: str, p: dict[str, Any]) -> Estimator:
    classifies = name == "search-svc"
    steps = [("svm", machine(cache_size=1024))]
    if "scaled" in p:
        steps.insert(0, ("scaler", MinMaxScaler((-1, 1)) if classifies else StandardScaler()))
    grid = {f"svm__{'C' if key == 'c' else key}": p[key] for key in p if key != "scaled"}
    folds = (StratifiedKFold if classifies else KFold)(5, shuffle=True, random_state=0)
    return GridSearchCV(Pipeline(steps), grid, cv=folds, n_jobs=-1)


def make_model(library: str, name: str, p: dict[str, Any], features: int) -> Estimator:
    if name == "gp":
        signal = kernels.ConstantKernel(1) * kernels.RBF(np.ones(features))
        return GaussianProcessRegressor(signal + kernels.WhiteKernel(p["noise"]))
    if name == "kpca":
        return KernelPCA(p["components"], kernel="rbf", gamma=p["gamma"], eigen_solver="arpack")
    if name == "ridge":
        return KernelRidge(kernel="rbf", gamma=p["gamma"], alpha=p["lambda"])
    if name == "nystroem":
        landmarks = Nystroem(gamma=p["gamma"], n_components=p["centres"], random_state=0)
        return Pipeline([("landmarks", landmarks), ("ridge", Ridge(p["lambda"], copy_X=False))])
    try:
        svm = importlib.import_module("sklearnex.svm" if library == "oneDAL" else "sklearn.svm")
    except ImportError:
        sys.exit(3)
    if name.startswith("search"):
        return make_search(svm.SVC if name == "search-svc" else svm.SVR, name, p)
    if name == "svc":
        kernel = {0: "rbf", 1: "linear"}.get(p.get("degree", 0), "poly")
        shape = {"degree": p["degree"], "coef0": 1} if kernel == "poly" else {}
        return svm.SVC(C=p["c"], kernel=kernel, gamma=p["gamma"], cache_size=1024, **shape)
    return svm.SVR(C=p["c"], gamma=p["gamma"], epsilon=p["epsilon"], cache_size=1024)


def main() -> None:
    library, dtype, prefix, name = sys.argv[1:5]
    parameters = json.loads(sys.argv[5])
    x, y = read(prefix + ".train", dtype)
    queries, truth = read(prefix + ".test", dtype)
    model = make_model(library, name, parameters, x.shape[1])
    result: dict[str, float] = {}
    result["fit"], _ = timed(lambda: model.fit(x, y))
    if name == "kpca":
        result["predict"], projections = timed(lambda: model.transform(queries))
        result["score"] = float(np.abs(projections).mean())
        print(json.dumps({**result, "objective": float(model.eigenvalues_.sum())}))
        return
    result["predict"], predicted = timed(lambda: model.predict(queries))
    result["score"] = float(
        (accuracy_score if name.endswith("svc") else r2_score)(truth, predicted)
    )
    if name.startswith("search"):
        result["objective"] = float(model.best_score_)
    elif name == "gp":
        result["objective"] = float(model.log_marginal_likelihood_value_)
    elif name == "ridge":
        result["objective"] = parameters["lambda"] * float(model.dual_coef_ @ y)
    elif name != "nystroem" and "degree" not in parameters:
        result["objective"] = svm_objective(
            model, y, parameters["gamma"], parameters.get("epsilon")
        )
    print(json.dumps(result))


if __name__ == "__main__":
    main()
