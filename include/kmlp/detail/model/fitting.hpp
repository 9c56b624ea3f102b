#pragma once
#include <kmlp/core/model.hpp>
#include <kmlp/detail/util/access.hpp>
#include <span>
#include <string>
#include <string_view>

/// Fitting a model of any type.
namespace kmlp::detail {

template <class M>
struct ScalarOrDouble {
  using Type = double;
};
template <class M>
  requires requires { typename M::Scalar; }
struct ScalarOrDouble<M> {
  using Type = typename M::Scalar;
};

/// The `Scalar` of a model, which the concept `Model` does not ask for.
template <class M>
using ModelScalar = typename ScalarOrDouble<M>::Type;

/// `fit`, with the targets only where the model takes any.
template <Model M>
FitReport fit_any(M& model, const typename M::Samples& samples,
                  [[maybe_unused]] const MatrixView<double>& targets, const FitControl& control) {
  if constexpr (has_targets(M::task)) {
    static_cast<void>(model.fit(samples, targets.matrix(), control));
  } else {
    static_cast<void>(model.fit(samples, control));
  }
  return model.report();
}

/// `model` for fits on the bare features of a `Dataset`, as in its folds. A pipeline is copied and
/// told the schema, so that its scalers know the one-hot columns.
template <Model M>
[[nodiscard]] decltype(auto) with_schema(const M& model, [[maybe_unused]] const Schema& schema) {
  if constexpr (requires(M& copy) { Access::expect_schema(copy, schema); }) {
    M copy = model;
    Access::expect_schema(copy, schema);
    return copy;
  } else {
    return model;
  }
}

/// Throws `InvalidData` unless a `Dataset` with this schema and these sizes suits `task`.
void check_dataset_targets(const Schema& schema, Index rows, Index targets, Task task);

[[noreturn]] void throw_one_target_only(std::string_view model);

/// `control` with the `weights` and `groups` of a `Dataset`. Only one of the two may have either.
[[nodiscard]] FitControl with_dataset_rows(FitControl control, const SampleWeights& weights,
                                           const std::vector<double>& groups);

/// Checks `data`, and returns the control for a fit on it, since it may bring its own weights.
[[nodiscard]] FitControl control_for(const auto& data, Task task, const FitControl& control) {
  check_schema(data);
  check_dataset_targets(data.schema, data.rows(), data.targets.size(), task);
  if (task == Task::classification && data.more_targets.size() > 0)
    throw_one_target_only("a classifier");
  return with_dataset_rows(control, data.weights, data.groups);
}

/// A model knows its classes by number, and its messages name them as in "class 2", "the label 2"
/// or "the classes 0 and 2". This returns `message` with the labels of `schema` in their place.
[[nodiscard]] std::string with_labels(std::string_view message, const Schema& schema);

/// The same for the `error` that is being handled.
[[noreturn]] void rethrow_with_labels(const Error& error, const Schema& schema);

/// `values` in a model's scalar type.
template <class Scalar>
[[nodiscard]] RowMatrix<Scalar> converted(const MatrixView<double>& values) {
  RowMatrix<Scalar> result(values.rows(), values.cols());
  for (Index i = 0; i < values.size(); ++i)
    result.data()[i] = static_cast<Scalar>(values.data()[i]);
  check_predictions(result.data(), result.size());
  return result;
}

/// Returns `samples`, as dense rows if they are sparse.
[[nodiscard]] FeatureView<double> dense_rows(const FeatureView<double>& samples);

/// One sample as a matrix of one row.
[[nodiscard]] inline Eigen::Map<const RowMatrix<double>> as_row(const VectorView<double>& x) {
  return {x.data(), 1, x.size()};
}

template <class M>
concept Differentiable =
    requires(const M& model, const ColumnVector<double>& x) { model.input_gradient(x); };

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/detail/model/fitting.ipp>
#endif
