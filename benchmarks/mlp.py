"""The report on the Kernel MLP beside FANN."""

from statistics import geometric_mean

from harness import Setup, print_mean, print_table, run_program

SCALARS = ("float", "double")
KERNELS = ("polynomial", "rbf", "tanh", "logistic")


def report(setup: Setup) -> dict[str, float]:
    """Returns the mean ratio to FANN for each scalar type."""
    runs = run_program(setup, "mlp", str(setup.data))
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
        rows.append([*row, f"{peer['loss']:.4f}" if peer else "", f"{own_loss:.4f}"])
    header = ["Data", "FANN", "float", "double", "FANN's loss", "kmlp's loss"]
    print_table("Nanoseconds to learn one pattern, linear kernels", header, rows)
    for scalar in SCALARS:
        print_mean(f"{scalar} against FANN", ratios[scalar])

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
