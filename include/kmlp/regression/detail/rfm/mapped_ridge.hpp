#pragma once
#include <kmlp/detail/gram/kernel_gram.hpp>
#include <kmlp/detail/gram/ridge_solver.hpp>
#include <kmlp/detail/util/heartbeat.hpp>
#include <kmlp/regression/detail/rfm/feature_machine.hpp>
#include <utility>

namespace kmlp::detail {

/// Kernel ridge regression on some of the training rows, as a metric maps them.
template <class Scalar>
struct MappedRidge {
  using T = Wide<Scalar>;

  struct Result {
    Predictor<Scalar> predictor;
    RowMatrix<T> left_out;  ///< The prediction for each row by the fit without it, if asked for.
  };

  const MachineKernel<Scalar>& kernel;
  const CountedRows& data;
  const Monitor& monitor;
  ThreadTeam team;
  Heartbeat check{monitor, "the recursive feature machine"};

  /// z = R x for these rows.
  [[nodiscard]] RowMatrix<Scalar> mapped(const FeatureMetric<T>& metric, Rows rows) const {
    return converted<Scalar>(
        metric.times_root(take_rows(MatrixView<T>(data.features), rows), check));
  }

  /// The fit on `rows`, which the kernel sees as z.
  [[nodiscard]] Result fit(const RowMatrix<Scalar>& z, Rows rows, double lambda,
                           bool leave_one_out) {
    const MatrixView<Scalar> samples(z);
    const KernelGram<Scalar> gram(kernel.values, samples);
    const RowMatrix<T> y = take_rows(MatrixView<T>(data.targets), rows);
    const MatrixView<T> targets(y);
    FitControl control = monitor.inner_control(data.weights.subset(rows));
    control.progress = [this](const Progress& /*of_the_solver*/) { check(); };
    const Monitor inner(control);
    const DualTask<Scalar> task{gram, targets, control.sample_weights, team, inner};
    RidgeFit ridge = RidgeSolver<Scalar>(task, /*intercept*/ true).fit(lambda, leave_one_out);
    LandmarksPtr<Scalar> landmarks = gram.landmarks(ridge.solution.rows);
    return {{std::move(landmarks), std::move(ridge.solution)},
            leave_one_out ? RowMatrix<T>(y - ridge.left_out) : RowMatrix<T>()};
  }

  [[nodiscard]] double mean_squared_error(Rows rows, const RowMatrix<T>& predictions) const {
    double sum = 0;
    double weight = 0;
    for (Index i = 0; i < predictions.rows(); ++i) {
      sum += data.weights[rows[i]] * (predictions.row(i) - data.targets.row(rows[i])).squaredNorm();
      weight += data.weights[rows[i]];
    }
    return is_finite(sum) ? sum / weight : huge<double>;
  }
};

/// Of a machine's whole time, roughly. The rest goes to the fit on all rows.
[[nodiscard]] inline double share_of_rounds(const RecursiveFeatureMachineOptions& options,
                                            Index rows) {
  constexpr double most = 0.9;
  return std::min(most, 2.0 * static_cast<double>(options.metric_rows) / static_cast<double>(rows));
}

}  // namespace kmlp::detail
