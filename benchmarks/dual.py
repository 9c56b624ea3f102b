"""The report on fits and searches of the dual models, beside LIBSVM, scikit-learn and oneDAL."""

import json
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass

from chart import Ratios
from harness import Measurement, Setup, print_mean, print_table, run_program, run_python_peer


@dataclass(frozen=True)
class Workload:
    model: str
    data: str
    parameters: Mapping[str, float | list[float]]

    def is_single_svm(self) -> bool:
        return self.model in ("svc", "svr")

    def program(self) -> str:
        return {"gp": "methods", "kpca": "methods", "sparse-svc": "sparse"}.get(self.model, "dual")

    def linked_peers(self) -> list[str]:
        if self.model == "sparse-svc":
            return ["LIBLINEAR" if "degree" in self.parameters else "LIBSVM"]
        return ["LIBSVM"] if self.is_single_svm() else []

    def python_peers(self) -> list[tuple[str, str]]:
        if self.model == "sparse-svc":
            return []
        if self.model == "nystroem":  # float32 is its faster type, and holds twice the rows
            return [("scikit-learn", "float32")]
        if self.model == "gp":
            return [("scikit-learn", "float64")]
        if self.model in ("ridge", "kpca"):
            return [("scikit-learn", "float32"), ("scikit-learn", "float64")]
        return [("scikit-learn", "float64"), ("oneDAL", "float32"), ("oneDAL", "float64")]


SATIMAGE_GRID = {
    "c": [2.0**power for power in range(-2, 9, 2)],
    "gamma": [2.0**power for power in range(-8, 3, 2)],
}
ABALONE_GRID = {
    "c": [0.25, 1, 4, 16],
    "gamma": [0.01, 0.04, 0.16, 0.64],
    "epsilon": [0.05, 0.2, 0.5],
}
NYSTROEM = {"centres": 2000, "lambda": 0.01, "gamma": 0.025}
WORKLOADS = {
    "svc-a9a": Workload("svc", "a9a", {"c": 1, "gamma": 0.05}),
    "svc-letter": Workload("svc", "letter", {"c": 16, "gamma": 2}),
    "svc-shuttle": Workload("svc", "shuttle", {"c": 100, "gamma": 1}),
    "svr-california": Workload(
        "svr", "california_housing", {"c": 10, "gamma": 0.5, "epsilon": 0.1}
    ),
    "svc-fashion": Workload("svc", "fashion:10000", {"c": 10, "gamma": 0.01}),
    "svc-fashion-all": Workload("svc", "fashion:60000", {"c": 10, "gamma": 0.01}),
    "ridge-california": Workload(
        "ridge", "california_housing:10000", {"lambda": 0.1, "gamma": 0.5}
    ),
    "search-satimage": Workload("search-svc", "satimage", SATIMAGE_GRID),
    "search-abalone": Workload("search-svr", "abalone", ABALONE_GRID),
    "search-satimage-scaled": Workload("search-svc", "satimage", {**SATIMAGE_GRID, "scaled": 1}),
    "search-abalone-scaled": Workload("search-svr", "abalone", {**ABALONE_GRID, "scaled": 1}),
    "gp-concrete": Workload("gp", "concrete", {"noise": 0.1}),
    "kpca-pendigits": Workload("kpca", "pendigits", {"gamma": 0.4, "components": 10}),
    "sparse-a9a": Workload("sparse-svc", "a9a", {"c": 1, "gamma": 0.05}),
    "sparse-text": Workload("sparse-svc", "generated-text", {"c": 1, "gamma": 1}),
    "linear-a9a": Workload("sparse-svc", "a9a", {"c": 1, "degree": 1}),
    "linear-text": Workload("sparse-svc", "generated-text", {"c": 1, "degree": 1}),
    "nystroem-california": Workload(
        "nystroem", "california_housing", {"centres": 2000, "lambda": 0.1, "gamma": 0.5}
    ),
    "ridge-california-all": Workload("ridge", "california_housing", {"lambda": 0.1, "gamma": 0.5}),
    "nystroem-100k": Workload("nystroem", "generated-20:100000", NYSTROEM),
    "nystroem-300k": Workload("nystroem", "generated-20:300000", NYSTROEM),
    "nystroem-1m": Workload("nystroem", "generated-20:1000000", NYSTROEM),
    "shape-200-rows": Workload("svc", "satimage:200", {"c": 4, "gamma": 1}),
    "shape-500-features": Workload(
        "svr", "generated-500:5000", {"c": 1, "gamma": 0.002, "epsilon": 0.1}
    ),
    "shape-large-c": Workload("svr", "concrete", {"c": 10000, "gamma": 0.1, "epsilon": 0.1}),
    "shape-rare-classes": Workload("svc", "shuttle:10000", {"c": 1000, "gamma": 1}),
    "shape-polynomial": Workload("svc", "letter", {"c": 1, "gamma": 0.5, "degree": 3}),
    "shape-linear": Workload("svc", "letter", {"c": 1, "gamma": 1, "degree": 1}),
}
STAGES = ("fit", "predict", "predict_one")


def measure(setup: Setup, workload: Workload) -> dict[str, Measurement | None]:
    with tempfile.TemporaryDirectory() as folder:
        prefix = f"{folder}/data"
        own = run_program(
            setup,
            workload.program(),
            *(str(setup.folder_of(workload.data)), prefix, workload.model, workload.data),
            *(f"{name}={str(value).strip('[]')}" for name, value in workload.parameters.items()),
            "--benchmark_filter=" + "|".join(["kmlp", *setup.peers]),
        )
        results: dict[str, Measurement | None] = dict(sorted(own.items(), reverse=True))
        for peer in workload.linked_peers():
            if peer in setup.peers and not any(name.startswith(peer) for name in results):
                results[peer] = None
        for library, dtype in workload.python_peers():
            if library in setup.peers:
                results[f"{library} {dtype}"] = run_python_peer(
                    setup,
                    "peers.py",
                    library,
                    dtype,
                    prefix,
                    workload.model,
                    json.dumps(workload.parameters),
                )
    return results


def speedups(results: dict[str, Measurement | None]) -> dict[tuple[str, str], float]:
    """For each scalar type and stage, the fastest peer's time over kmlp's."""
    ratios = {}
    for stage in STAGES:
        times = {name: m[stage] for name, m in results.items() if m and stage in m}
        peers = [time for name, time in times.items() if not name.startswith("kmlp")]
        for name in times if peers else ():
            if name.startswith("kmlp"):
                ratios[name, stage] = min(peers) / times[name]
    return ratios


def report(setup: Setup, names: list[str]) -> Ratios:
    """Returns the ratios of the fits."""
    fits: Ratios = {}
    svm_ratios: dict[tuple[str, str], list[float]] = {}
    for name in names:
        workload = WORKLOADS[name]
        if not setup.has(workload.data):
            continue
        results = measure(setup, workload)
        ratios = speedups(results)
        by_scalar = {own.split()[1]: r for (own, stage), r in ratios.items() if stage == "fit"}
        fits[name] = {key: by_scalar[key] for key in ("float", "double") if key in by_scalar}
        rows = []
        for program, m in results.items():
            if not m:
                rows.append([program, "missing", "", "", "", ""])
                continue
            cells = [
                (f"{m[stage]:.3g}" if stage in m else "")
                + (f" ({ratios[program, stage]:.1f}x)" if (program, stage) in ratios else "")
                for stage in STAGES
            ]
            objective = f"{m['objective']:.6g}" if "objective" in m else ""
            objective += " (not converged)" if m.get("unconverged") else ""
            rows.append([program, *cells, f"{m['score']:.4f}", objective])
        title = f"{name}: seconds (and speed against the fastest peer)"
        print_table(title, ["Program", *STAGES, "score", "objective"], rows)
        for key, ratio in ratios.items() if name.startswith(("svc-", "svr-")) else ():
            svm_ratios.setdefault(key, []).append(ratio)
    print()
    for (program, stage), values in svm_ratios.items():
        print_mean(f"{program}, SVM {stage}", values)
    return fits
