#pragma once
#include <algorithm>
#include <kmlp/core/control.hpp>
#include <kmlp/detail/gram/predictor.hpp>
#include <kmlp/regression/detail/rfm/cells.hpp>
#include <kmlp/regression/detail/rfm/feature_metric.hpp>
#include <vector>

namespace kmlp::detail {

/// All that a recursive feature machine needs of its kernel.
template <class Scalar>
struct MachineKernel {
  BlockKernelPtr<Scalar> values;
  KernelGradient<Scalar> gradient;
};

/// Predictions for some training rows, each by a model that was fitted without that row.
struct HeldOut {
  std::vector<Index> rows{};
  RowMatrix<double> predictions{};

  void append(std::span<const Index> more_rows, const RowMatrix<double>& more) {
    RowMatrix<double> all(predictions.rows() + more.rows(), more.cols());
    std::copy_n(more.data(), more.size(),
                std::copy_n(predictions.data(), predictions.size(), all.data()));
    predictions = std::move(all);
    rows.insert(rows.end(), more_rows.begin(), more_rows.end());
  }

  /// The predictions for `wanted`, which must all be among `rows`.
  [[nodiscard]] RowMatrix<double> for_rows(std::vector<Index> wanted) const {
    std::vector<Index> position(
        static_cast<std::size_t>(*std::max_element(rows.begin(), rows.end()) + 1));
    for (Index i = 0; i < std::ssize(rows); ++i) position[rows[i]] = i;
    for (Index& row : wanted) row = position[row];
    return take_rows(MatrixView<double>(predictions), wanted);
  }
};

/// The training rows of positive weight.
struct CountedRows {
  RowMatrix<double> features;
  RowMatrix<double> targets;
  SampleWeights weights;

  [[nodiscard]] Index size() const { return features.rows(); }
  [[nodiscard]] static CountedRows of(const MatrixView<double>& samples,
                                      const MatrixView<double>& targets,
                                      const SampleWeights& weights) {
    const std::vector<Index> rows = weights.positive_rows(samples.rows());
    if (rows.size() < 2) throw InvalidData("training needs at least two rows of positive weight");
    return {take_rows(samples, rows), take_rows(targets, rows), weights.subset(rows)};
  }
};

/// A fitted recursive feature machine: f(x) = sum_i c_i k(R x_i, R x) + b, with the rows x_i of the
/// cell in which R x lies.
template <class Scalar>
struct FeatureMachine {
  struct Fit;

  MachineKernel<Scalar> kernel;
  FeatureMetric<Wide<Scalar>> metric;
  CellTree<Scalar> tree;
  std::vector<Predictor<Scalar>> cells;
  double lambda = 0;
  std::vector<double> importances;

  /// Learns the metric on a sample of the rows, from `start_scale`^2 times the identity. After a
  /// stop request or the time limit the result is the best fit so far, if there is one.
  [[nodiscard]] static Fit learn(const RecursiveFeatureMachineOptions& options,
                                 const MachineKernel<Scalar>& kernel, double start_scale,
                                 const CountedRows& data, const Monitor& monitor);

  /// Fits again on all rows, with the metric that `learn` gave. If it is stopped, only the status
  /// of `fit` changes.
  static void fit_all_rows(Fit& fit, const RecursiveFeatureMachineOptions& options,
                           const CountedRows& data, const Monitor& monitor);

  [[nodiscard]] Index output_count() const { return cells[0].outputs(); }

  /// A row for each sample.
  [[nodiscard]] RowMatrix<double> outputs(const MatrixView<double>& samples, int threads) const;
  void outputs_of_one(const VectorView<double>& x, std::span<double> out) const;

  /// Writes df_o/dx_k: a row for each output.
  void gradient(const VectorView<double>& x, std::span<double> out) const;

  void save(const StateWriter& out) const;
  [[nodiscard]] static FeatureMachine read(const StateReader& in, MachineKernel<Scalar> kernel);

 private:
  /// Checks x, and returns z = R x, which lies in `buffer`.
  [[nodiscard]] std::span<const Scalar> mapped(const VectorView<double>& x,
                                               SmallBuffer<Scalar>& buffer) const;
};

template <class Scalar>
struct FeatureMachine<Scalar>::Fit {
  FeatureMachine machine;
  HeldOut held_out;  ///< Up to some thousand rows, and after `fit_all_rows` all.
  FitReport report;
};

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/regression/detail/rfm/feature_machine.ipp>
#endif
