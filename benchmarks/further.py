"""The further classifiers, k-means and Sammon's mapping beside their peers, and the sparse GP."""

import tempfile
from dataclasses import dataclass, replace

from harness import Setup, print_table, run_program, run_python_peer

GAMMA = "0.5"


@dataclass(frozen=True)
class Case:
    model: str
    data: str
    setting: str  # the regularisation, the kernel's factor, or a count
    peer: str | None


CASES = [
    Case("ridge", "satimage", "0.1", "scikit-learn"),
    Case("fisher", "satimage", "0.1", "scikit-learn"),
    Case("neighbors", "satimage", "5", "scikit-learn"),
    Case("quadratic-bayes", "satimage", "0.001", None),
    Case("gp", "satimage:2000", "10", "scikit-learn"),
    Case("kmeans", "satimage", "6", "tslearn"),
    Case("sammon", "satimage:2000", "2", "MASS"),
]


def compare(setup: Setup, case: Case) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        prefix = f"{folder}/data"
        arguments = [case.model, case.data, f"gamma={GAMMA}", f"setting={case.setting}"]
        own = run_program(setup, "further", str(setup.data), prefix, *arguments)["kmlp"]
        script = ["peer_further.py", prefix, case.model, GAMMA, case.setting]
        peer = run_python_peer(setup, *script) if case.peer else None
    row = [case.model, case.data, f"{own['fit']:.3f}", f"{own['score']:.4f}"]
    if not peer:
        return [*row, "none", "", "", ""]
    ratios = [
        f"{peer[time] / own[time]:.1f}x" if time in peer else "" for time in ("fit", "predict")
    ]
    return [*row, str(case.peer), f"{peer['score']:.4f}", *ratios]


def report(setup: Setup) -> None:
    print_table(
        "Further methods. The score is the test accuracy, the inertia or the stress",
        ["Model", "Data", "fit, s", "score", "Peer", "its score", "fit", "predict"],
        [compare(setup, case) for case in CASES if setup.has(case.data)],
    )
    if setup.has("california_housing"):
        arguments = [str(setup.data), "", "sparse-gp", "california_housing"]
        own = run_program(replace(setup, repetitions=1), "further", *arguments)["kmlp"]
        print_table(
            "SparseGaussianProcess on california_housing",
            ["fit, s", "R2", "share within the 95% band"],
            [[f"{own['fit']:.1f}", f"{own['score']:.4f}", f"{own['coverage']:.4f}"]],
        )
