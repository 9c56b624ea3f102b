"""The report on the Kernel MLP beside FANN."""

from statistics import geometric_mean

from harness import Setup, print_mean, print_table, run_program

SCALARS = ("float", "double")
KERNELS = ("polynomial", "rbf", "tanh", "logistic")


def report(setup: Setup) -> dict[str, float]:
    """Returns the mean ratio to FANN for each scalar type."""
    runs = run_program(setup, "mlp", str(setup.data), "--benchmark_filter=-fashion")
    time = {name: run["real_time"] / run["patterns"] for name, run in runs.items()}
    shapes = sorted({name.split("/")[0] for name in runs})

    ratios: dict[str, list[float]] = {scalar: [] for scalar in SCALARS}
    rows = []
    for shape in shapes:
        peer = runs.get(f"{shape}/fann/linear/early")
        row = [shape, f"{time[f'{shape}/fann/linear/early']:.0f}" if peer else "missing"]
        for scalar in SCALARS:
            own = time[f"{shape}/{scalar}/linear/early"]
            row.append(f"{own:.0f}")
            if peer:
                ratios[scalar].append(time[f"{shape}/fann/linear/early"] / own)
                row[-1] += f" ({ratios[scalar][-1]:.1f}x)"
        own_loss = runs[f"{shape}/float/linear/early"]["loss"]
        row.append(f"{time[f'{shape}/float/linear/folds']:.0f}")
        rows.append([*row, f"{peer['loss']:.4f}" if peer else "", f"{own_loss:.4f}"])
    header = ["Data", "FANN", "float", "double", "float, ten folds", "FANN's loss", "kmlp's loss"]
    print_table("Nanoseconds to learn one pattern, linear kernels", header, rows)
    for scalar in SCALARS:
        print_mean(f"{scalar} against FANN", ratios[scalar])
    print_mean(
        "float over ten folds against FANN",
        [
            time[f"{shape}/fann/linear/early"] / time[f"{shape}/float/linear/folds"]
            for shape in shapes
            if f"{shape}/fann/linear/early" in time
        ],
    )

    def relative(shape: str, scalar: str, kernel: str) -> str:
        return " / ".join(
            f"{time[f'{shape}/{scalar}/{kernel}/{stage}'] / time[f'{shape}/{scalar}/linear/{stage}']:.2f}"
            for stage in ("early", "late")
        )

    print_table(
        "Time relative to the linear kernel, early / late in training",
        ["Data", "Scalar", *KERNELS],
        ([s, t, *(relative(s, t, k) for k in KERNELS)] for s in shapes for t in SCALARS),
    )
    return {scalar: geometric_mean(values) for scalar, values in ratios.items() if values}


def report_wide(setup: Setup) -> None:
    """A network of 256 units on Fashion-MNIST."""
    if not setup.has("fashion"):
        return
    folders = (str(setup.data), str(setup.fashion))
    runs = run_program(setup, "mlp", *folders, "--benchmark_filter=fashion")
    # A weight takes part in a net input and in a step, each of 2 operations, or 3 with a distance.
    weights = 785 * 256
    rows = []
    for name, operations in (("fashion/linear", 4), ("fashion/rbf", 6)):
        time = runs[name]["real_time"] / runs[name]["patterns"]
        speed = operations * weights / time
        rows.append([name, f"{time:.0f}", f"{speed:.0f}", f"{runs[name]['score']:.4f}"])
    print_table(
        "A wide network, on one core", ["Network", "ns a pattern", "GFLOP/s", "score"], rows
    )
