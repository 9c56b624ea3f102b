#pragma once
#include <concepts>
#include <kmlp/core/checks.hpp>
#include <kmlp/core/control.hpp>
#include <kmlp/core/dataset.hpp>
#include <kmlp/core/types.hpp>
#include <optional>
#include <string_view>
#include <utility>

namespace kmlp {

/// What cross-validation, searches and pipelines need of a model.
template <class M>
concept Model = std::copy_constructible<M> && requires(const M& model) {
  typename M::Samples;  // the argument type of `fit` and `predict`
  { M::task } -> std::convertible_to<Task>;
  { model.is_fitted() } -> std::same_as<bool>;
  { model.report() } -> std::convertible_to<FitReport>;
};

template <class M>
concept Classifier = Model<M> && M::task == Task::classification;

template <class M>
concept Regressor = Model<M> && M::task == Task::regression;

/// A step of a `Pipeline`, which learns a map of the features, with or without the targets.
template <class T>
concept Transformer = std::copy_constructible<T> && requires(T step, const typename T::Samples& x,
                                                             const MatrixView<double>& y) {
  requires requires { step.fit(x, FitControl{}); } || requires { step.fit(x, y, FitControl{}); };
  std::as_const(step).transform(x);
};

namespace detail {

/// The given rows of `samples`, for a model that is trained on the rows `train`. A precomputed
/// kernel matrix also keeps only the columns of those.
template <Model M>
[[nodiscard]] auto samples_for(const typename M::Samples& samples, std::span<const Index> rows,
                               [[maybe_unused]] std::span<const Index> train) {
  if constexpr (requires { requires M::takes_kernel_matrix; }) {
    check_square(samples);
    RowMatrix<typename M::Scalar> block(std::ssize(rows), std::ssize(train));
    auto* out = block.data();
    for (const Index row : rows) {
      for (const Index col : train) *out++ = samples(row, col);
    }
    return block;
  } else {
    return take_rows(samples, rows);
  }
}

/// `fit`, with the targets only where the model takes any.
template <Model M>
FitReport fit_any(M& model, const typename M::Samples& samples,
                  [[maybe_unused]] const MatrixView<double>& targets, const FitControl& control) {
  if constexpr (!has_targets(M::task)) {
    return model.fit(samples, control);
  } else {
    return model.fit(samples, targets.matrix(), control);
  }
}

/// Checks `data`, and returns the control for a fit on it, since it may bring its own weights.
[[nodiscard]] FitControl control_for(const auto& data, Task task, FitControl control) {
  check_schema(data);
  if (has_targets(task) && data.targets.size() == 0 && data.rows() > 0) {
    throw InvalidData("the Dataset has no targets to learn");
  }
  if (task == Task::regression && !data.schema.labels.empty()) {
    throw InvalidData("the target ", in_quotes(data.schema.target),
                      " holds text labels; use a classifier, not a regression model");
  }
  if (data.weights.empty()) return control;
  if (!control.sample_weights.empty()) {
    throw InvalidData("sample weights are given twice, in the Dataset and in the FitControl");
  }
  control.sample_weights = data.weights;
  return control;
}

/// What all models share: the report, the schema, and the overloads for a `Dataset`.
template <class Derived>
class ModelBase {
 public:
  [[nodiscard]] bool is_fitted() const { return report_.has_value(); }

  /// What the last fit returned.
  [[nodiscard]] const FitReport& report() const {
    if (!report_) throw NotFitted(Derived::name, " is not fitted; call fit first");
    return *report_;
  }

  /// The schema of the `Dataset` that the model was fitted on, or an empty one.
  [[nodiscard]] const Schema& schema() const { return schema_; }

  template <class Features = RowMatrix<double>>
  FitReport fit(const BasicDataset<Features>& data, const FitControl& control = {}) {
    const FitControl weighted = control_for(data, Derived::task, control);
    Schema schema = data.schema;
    if constexpr (!has_targets(Derived::task)) {
      self().fit(data.features, weighted);
    } else {
      self().fit(data.features, data.targets, weighted);
    }
    schema_ = std::move(schema);
    return report();
  }

  /// Matches the columns of `data` by name to those of training.
  template <class Features>
  [[nodiscard]] auto predict(const BasicDataset<Features>& data) const {
    return self().predict(conformed_features(data, schema_));
  }

 protected:
  /// For a model that learns in steps. The first call keeps the schema, and later ones match
  /// columns and labels to it.
  FitReport partial_fit(const Dataset& data, const FitControl& control = {}) {
    const FitControl weighted = control_for(data, Derived::task, control);
    if (!is_fitted()) {
      Schema schema = data.schema;
      const FitReport result = self().partial_fit(data.features, data.targets, weighted);
      schema_ = std::move(schema);
      return result;
    }
    const Dataset coded = conform(data, schema_);
    return self().partial_fit(coded.features, coded.targets, weighted);
  }

  /// For the models that have these calls on samples.
  template <class Features>
  [[nodiscard]] auto decision_function(const BasicDataset<Features>& data) const {
    return self().decision_function(conformed_features(data, schema_));
  }
  template <class Features>
  [[nodiscard]] auto predict_proba(const BasicDataset<Features>& data) const {
    return self().predict_proba(conformed_features(data, schema_));
  }
  template <class Features>
  [[nodiscard]] auto predict_std(const BasicDataset<Features>& data,
                                 Noise noise = Noise::excluded) const {
    return self().predict_std(conformed_features(data, schema_), noise);
  }

  void require_fitted() const { static_cast<void>(report()); }

  /// The last step of a fit from scratch.
  const FitReport& finish_fit(const FitReport& report, Schema schema = {}) noexcept {
    schema_ = std::move(schema);
    return finish_update(report);
  }

  const FitReport& finish_update(const FitReport& report) noexcept {
    return report_.emplace(report);
  }

  void forget_fit() {
    report_.reset();
    schema_ = {};
  }

  void save_fit(const auto& out) const {
    out("report", report());
    out("schema", schema_);
  }

  void load_fit(const auto& in) {
    in("report", report_.emplace());
    in("schema", schema_);
  }

 private:
  Derived& self() { return static_cast<Derived&>(*this); }
  [[nodiscard]] const Derived& self() const { return static_cast<const Derived&>(*this); }

  std::optional<FitReport> report_;
  Schema schema_;
};

}  // namespace detail
}  // namespace kmlp
