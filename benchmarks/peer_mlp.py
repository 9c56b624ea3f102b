"""Fits scikit-learn's default network on one thread, and prints its score and time as JSON.

Usage: peer_mlp.py PREFIX classification|regression, for the splits PREFIX0, PREFIX1, ...
"""

import json
import sys
import time
import warnings
from pathlib import Path
from statistics import fmean

from peers import read


def main() -> None:
    from sklearn.neural_network import MLPClassifier, MLPRegressor
    from threadpoolctl import threadpool_limits

    prefix, task = sys.argv[1:3]
    warnings.simplefilter("ignore")
    seconds = 0.0
    scores: list[float] = []
    while Path(f"{prefix}{len(scores)}.train").exists():
        train, test = (read(f"{prefix}{len(scores)}.{p}", "float64") for p in ("train", "test"))
        model = (MLPRegressor if task == "regression" else MLPClassifier)(random_state=0)
        with threadpool_limits(1):
            start = time.perf_counter()
            model.fit(*train)
            seconds += time.perf_counter() - start
        scores.append(model.score(*test))
    print(json.dumps({"fit": seconds, "score": fmean(scores)}))


if __name__ == "__main__":
    main()
