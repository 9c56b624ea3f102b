"""Times the peer of one further method, and prints the measurement as JSON.

Usage: peer_further.py PREFIX MODEL GAMMA SETTING. It exits with 3 if the peer is missing. A peer
that takes a matrix of kernel values or distances is timed with the making of that matrix.
"""

import importlib
import json
import subprocess
import sys
from pathlib import Path

from peers import Array, Estimator, read, timed

try:
    import numpy as np
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.gaussian_process import GaussianProcessClassifier, kernels
    from sklearn.kernel_ridge import KernelRidge
    from sklearn.linear_model import Ridge
    from sklearn.metrics.pairwise import rbf_kernel
    from sklearn.neighbors import KNeighborsClassifier
except ImportError:
    sys.exit(3)

SAMMON = """
numbers <- readBin("{path}", "double", {count})
x <- matrix(numbers[-1], ncol = numbers[1], byrow = TRUE)[, -numbers[1]]
seconds <- system.time({{
  map <- MASS::sammon(sqrt(2 - 2 * exp(-{gamma} * dist(x)^2)), trace = FALSE)
}})[["elapsed"]]
cat(seconds, map$stress)
"""


def classifier(name: str, x: Array, y: Array, gamma: float, setting: float) -> Estimator:
    """Fits, and returns the function that predicts."""
    classes = np.unique(y)
    signs = np.where(y[:, None] == classes, 1.0, -1.0)
    if name == "ridge":
        ridge = KernelRidge(alpha=setting, kernel="rbf", gamma=gamma).fit(x, signs)
        return lambda queries: classes[ridge.predict(queries).argmax(axis=1)]
    if name == "fisher":  # Ridge regression on the rows of K spans Fisher's directions.
        k = rbf_kernel(x, gamma=gamma)
        span = Ridge(setting).fit(k, signs[:, :-1])
        lda = LinearDiscriminantAnalysis().fit(span.predict(k), y)
        return lambda queries: lda.predict(span.predict(rbf_kernel(queries, x, gamma=gamma)))
    if name == "neighbors":

        def distances(rows: Array) -> Array:
            return np.asarray(2 - 2 * rbf_kernel(rows, x, gamma=gamma))

        votes = KNeighborsClassifier(int(setting), metric="precomputed").fit(distances(x), y)
        return lambda queries: votes.predict(distances(queries))
    kernel = kernels.ConstantKernel(setting) * kernels.RBF(1 / np.sqrt(2 * gamma))
    return GaussianProcessClassifier(kernel, optimizer=None).fit(x, y).predict


def kmeans(x: Array, gamma: float, clusters: int) -> dict[str, float]:
    try:
        method = importlib.import_module("tslearn.clustering").KernelKMeans
    except ImportError:
        sys.exit(3)
    model = method(clusters, "rbf", n_init=10, kernel_params={"gamma": gamma}, random_state=0)
    seconds, _ = timed(lambda: model.fit(x[:, :, None]))
    k = rbf_kernel(x, gamma=gamma)
    members = [model.labels_ == cluster for cluster in range(clusters)]
    inertia = np.trace(k) - sum(k[np.ix_(rows, rows)].sum() / rows.sum() for rows in members)
    return {"fit": seconds, "score": float(inertia)}


def sammon(path: Path, gamma: float) -> dict[str, float]:
    rscript = Path(sys.executable).with_name("Rscript")
    if not rscript.exists():
        sys.exit(3)
    program = SAMMON.format(path=path, count=path.stat().st_size // 8, gamma=gamma)
    run = subprocess.run([rscript, "-"], input=program.encode(), check=True, stdout=subprocess.PIPE)
    seconds, stress = map(float, run.stdout.split())
    return {"fit": seconds, "score": stress}


def main() -> None:
    prefix, name = sys.argv[1:3]
    gamma, setting = map(float, sys.argv[3:5])
    x, y = read(prefix + ".train", "float64")
    queries, truth = read(prefix + ".test", "float64")
    result: dict[str, float] = {}
    if name == "kmeans":
        result = kmeans(x, gamma, int(setting))
    elif name == "sammon":
        result = sammon(Path(prefix + ".train"), gamma)
    else:
        result["fit"], predict = timed(lambda: classifier(name, x, y, gamma, setting))
        result["predict"], predicted = timed(lambda: predict(queries))
        result["score"] = float(np.mean(predicted == truth))
    print(json.dumps(result))


if __name__ == "__main__":
    main()
