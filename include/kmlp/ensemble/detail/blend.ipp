#pragma once
#include <algorithm>
#include <kmlp/detail/util/labels.hpp>
#include <kmlp/ensemble/detail/blend.hpp>
#include <numeric>

namespace kmlp::detail {

KMLP_INLINE RowMatrix<double> Blend::mean(FunctionRef<RowMatrix<double>(Index)> of_member) const {
  std::optional<RowMatrix<double>> sum;
  for (Index i = 0; i < std::ssize(weights); ++i) {
    if (weights[i] == 0) continue;
    const RowMatrix<double> outputs = of_member(i);
    if (!sum) sum = filled_matrix(outputs.rows(), outputs.cols(), 0);
    if (outputs.size() != sum->size())
      throw InvalidData("the members of the ensemble have different numbers of outputs");
    for (Index at = 0; at < outputs.size(); ++at)
      sum->data()[at] += weights[i] * outputs.data()[at];
  }
  return std::move(*sum);
}

KMLP_INLINE void Blend::mean_of_one(std::span<double> mean,
                                    FunctionRef<void(Index, std::span<double>)> write) const {
  SmallBuffer<double> buffer;
  const std::span<double> values = buffer.span(std::ssize(mean));
  std::fill(mean.begin(), mean.end(), 0.0);
  for (Index i = 0; i < std::ssize(weights); ++i) {
    if (weights[i] == 0) continue;
    write(i, values);
    for (std::size_t at = 0; at < mean.size(); ++at) mean[at] += weights[i] * values[at];
  }
}

KMLP_INLINE int Blend::label_of_one(FunctionRef<void(Index, std::span<double>)> write) const {
  SmallBuffer<double> buffer;
  const std::span<double> p = buffer.span(std::ssize(classes));
  mean_of_one(p, write);
  return winning_class(classes, p.data(), std::ssize(p));
}

KMLP_INLINE RowMatrix<double> Blend::truth(const MatrixView<double>& targets) const {
  if (classes.empty()) return copy_of(targets);
  RowMatrix<double> result(targets.rows(), std::ssize(classes));
  for (Index row = 0; row < result.rows(); ++row) {
    for (Index c = 0; c < result.cols(); ++c)
      result(row, c) = targets(row, 0) == classes[c] ? 1 : 0;
  }
  return result;
}

KMLP_INLINE void Blend::check(const StateReader& in, Index members, Task task) const {
  constexpr double rounding = 1e-9;
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  in.require(std::ssize(weights) == members && std::abs(sum - 1) < rounding &&
                 *std::min_element(weights.begin(), weights.end()) >= 0 &&
                 (task == Task::classification ? classes.size() >= 2 : classes.empty()),
             "has parts that do not fit together");
}

/// sum_i w_i (a_i - truth_i).(b_i - truth_i)
inline double residual_product(const RowMatrix<double>& a, const RowMatrix<double>& b,
                               const RowMatrix<double>& truth, const SampleWeights& weights) {
  if (a.size() != truth.size())
    throw InvalidData("a member predicts ", a.cols(), " outputs for ", truth.cols(), " targets");
  double sum = 0;
  for (Index row = 0; row < truth.rows(); ++row) {
    for (Index o = 0; o < truth.cols(); ++o)
      sum += weights[row] * (a(row, o) - truth(row, o)) * (b(row, o) - truth(row, o));
  }
  return sum;
}

KMLP_INLINE double mean_squared_distance(const RowMatrix<double>& outputs,
                                         const RowMatrix<double>& truth,
                                         const SampleWeights& weights) {
  return residual_product(outputs, outputs, truth, weights) / weights.total(truth.rows());
}

KMLP_INLINE std::vector<double> stacking_weights(const std::vector<RowMatrix<double>>& held_out,
                                                 const RowMatrix<double>& truth,
                                                 const SampleWeights& weights) {
  // The weights v sum to 1, so the error is v'A v, with A the products of the members' residuals.
  const Index count = std::ssize(held_out);
  RowMatrix<double> a(count, count);
  for (Index i = 0; i < count; ++i) {
    for (Index j = 0; j <= i; ++j)
      a(i, j) = a(j, i) = residual_product(held_out[i], held_out[j], truth, weights);
    if (!is_finite(a(i, i)))
      throw NumericalError("the held-out errors of member ", i,
                           " overflow; scale the targets and the weights");
  }

  // As in SMO, each step moves the best amount of weight from one member to another.
  constexpr int sweeps = 1000;
  std::vector<double> v = Blend::equal(count).weights;
  for (Index step = 0; step < sweeps * count * count; ++step) {
    const Index to = step % count;
    const Index from = step / count % count;
    const double curvature = a(to, to) + a(from, from) - 2 * a(to, from);
    if (!is_greater(curvature, 0.0)) continue;
    double slope = 0;
    for (Index k = 0; k < count; ++k) slope += (a(to, k) - a(from, k)) * v[k];
    const double amount = std::clamp(-slope / curvature, 0.0, v[from]);
    v[to] += amount;
    v[from] -= amount;
  }
  return v;
}

}  // namespace kmlp::detail
