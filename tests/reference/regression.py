"""Kernel ridge regression and Gaussian processes, on the diabetes data."""

from typing import Any

import numpy as np
from scipy.optimize import root
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern, WhiteKernel
from sklearn.kernel_ridge import KernelRidge

from common import Array, Tables, gram, read_split, table_of

# scikit-learn's alpha is lambda, which is not multiplied by the number of rows.
RIDGE_CASES: dict[str, dict[str, Any]] = {
    "krr_rbf": {"kernel": "rbf", "gamma": 0.1, "alpha": 0.5},
    "krr_linear": {"kernel": "linear", "alpha": 1},
    "krr_poly": {"kernel": "poly", "gamma": 0.1, "coef0": 1, "degree": 3, "alpha": 5},
}
TARGET_OFFSET = 3  # added to the standardised targets, so that an intercept matters


def leave_one_out(system: Array, right: Array, rows: int) -> Array:
    """Each row's target less the prediction of a model that is solved again without that row."""
    residuals = np.empty(rows)
    for row in range(rows):
        others = np.arange(len(right)) != row
        solution = np.linalg.solve(system[np.ix_(others, others)], right[others])
        residuals[row] = right[row] - system[row, others] @ solution
    return residuals


def kernel_ridge() -> Tables:
    data = read_split("diabetes")
    y = data.y + TARGET_OFFSET
    rows = len(y)
    tables: Tables = {}
    summary = []
    for name, settings in RIDGE_CASES.items():
        # (K + lambda I) c = y
        model = KernelRidge(**settings).fit(data.x, y)
        system = gram(settings, data.x, data.x) + settings["alpha"] * np.eye(rows)
        residuals = leave_one_out(system, y, rows)

        # [K + lambda I, 1; 1', 0] [c; b] = [y; 0]
        ones = np.ones((rows, 1))
        bordered = np.block([[system, ones], [ones.T, np.zeros((1, 1))]])
        right = np.append(y, 0)
        solution = np.linalg.solve(bordered, right)
        c, intercept = solution[:-1], solution[-1]
        bordered_residuals = leave_one_out(bordered, right, rows)

        tables[f"krr/{name}_test"] = {
            "value": model.predict(data.test),
            "value_with_intercept": gram(settings, data.test, data.x) @ c + intercept,
        }
        tables[f"krr/{name}_train"] = {
            "coef": model.dual_coef_,
            "loo_residual": residuals,
            "coef_with_intercept": c,
            "loo_residual_with_intercept": bordered_residuals,
        }
        summary.append(
            {
                "case": name,
                "loo_mse": np.mean(residuals**2),
                "intercept": intercept,
                "loo_mse_with_intercept": np.mean(bordered_residuals**2),
            }
        )
    return {**tables, "krr/summary": table_of(summary)}


def gaussian_processes() -> Tables:
    """The prior mean is 0, the noise is a variance, and there is no jitter."""
    data = read_split("diabetes")
    correlations = {
        "gp_rbf": RBF(3.0),
        "gp_ard": RBF(np.arange(2.0, 12.0)),
        "gp_matern32": Matern(3.0, nu=1.5),
        "gp_matern52": Matern(3.0, nu=2.5),
        "gp_optimised": RBF(3.0),
    }
    tables: Tables = {}
    summary = []
    for name, correlation in correlations.items():
        kernel = ConstantKernel(1.5) * correlation + WhiteKernel(0.5)
        if name == "gp_optimised":
            search = GaussianProcessRegressor(
                kernel, alpha=0, n_restarts_optimizer=10, random_state=0
            )
            kernel.theta = polished_optimum(search.fit(data.x, data.y))
        model = GaussianProcessRegressor(kernel, alpha=0, optimizer=None).fit(data.x, data.y)
        likelihood, gradient = model.log_marginal_likelihood(kernel.theta, eval_gradient=True)
        mean, deviation = model.predict(data.test, return_std=True)

        values = np.exp(kernel.theta)
        count = len(values) - 2
        lengths = ["length"] if count == 1 else [f"length{i + 1}" for i in range(count)]
        tables[f"gp/{name}_parameters"] = {
            "name": ["variance", *lengths, "noise"],
            "value": values,
            "d_lml_d_log_value": gradient,
        }
        tables[f"gp/{name}_test"] = {
            "mean": mean,
            "std_latent": np.sqrt(deviation**2 - values[-1]),
            "std_noisy": deviation,
        }
        summary.append({"case": name, "log_marginal_likelihood": likelihood})
    return {**tables, "gp/summary": table_of(summary)}


def polished_optimum(model: GaussianProcessRegressor) -> Array:
    """The logarithms of the parameters, near the model's, at which the gradient is zero."""

    def gradient(theta: Array) -> Array:
        return np.asarray(model.log_marginal_likelihood(theta, eval_gradient=True)[1])

    return np.asarray(root(gradient, model.kernel_.theta, tol=1e-13).x)
