#pragma once
#include <kmlp/core/model.hpp>
#include <kmlp/detail/model/fitting.hpp>
#include <kmlp/detail/util/access.hpp>
#include <kmlp/detail/util/assignment.hpp>
#include <optional>
#include <utility>

namespace kmlp::extend {

/// The base of every model of the library: the report, the schema, and the overloads for a
/// `Dataset`.
///
/// `Derived` has the constants `name` and `task`, the type `Samples`, and its own `fit` and
/// `predict` on those. It brings in the overloads here with `using`, and ends each fit with
/// `finish_fit`.
template <class Derived>
class ModelBase {
 public:
  ModelBase() = default;
  ModelBase(const ModelBase&) = default;
  ModelBase& operator=(const ModelBase&) = default;
  ~ModelBase() = default;

  /// A model that has been moved from is not fitted.
  ModelBase(ModelBase&& other) noexcept
      : report_(std::exchange(other.report_, std::nullopt)), schema_(std::move(other.schema_)) {}
  /// Likewise.
  ModelBase& operator=(ModelBase&& other) noexcept {
    if (this == &other) {  // The other members may have lost their content.
      report_.reset();
      return *this;
    }
    report_ = std::exchange(other.report_, std::nullopt);
    schema_ = std::move(other.schema_);
    return *this;
  }

  /// Whether a fit has succeeded.
  [[nodiscard]] bool is_fitted() const { return report_.has_value(); }

  /// What the last fit returned. Throws `NotFitted` before one.
  [[nodiscard]] const FitReport& report() const {
    if (!report_) throw NotFitted(Derived::name, " is not fitted; call fit first");
    return *report_;
  }

  /// The schema of the `Dataset` that the model was fitted on, or an empty one.
  [[nodiscard]] const Schema& schema() const { return schema_; }

  /// Fits on the features, targets and weights of `data`, and keeps its schema.
  template <class Features = RowMatrix<double>>
  FitReport fit(const BasicDataset<Features>& data, const FitControl& control = {}) try {
    const FitControl weighted = detail::control_for(data, Derived::task, control);
    Schema schema = data.schema;
    if constexpr (!detail::has_targets(Derived::task)) {
      self().fit(data.features, weighted);
    } else if (data.more_targets.size() == 0) {
      self().fit(data.features, data.targets, weighted);
    } else if constexpr (takes_several_targets<Features>()) {
      self().fit(data.features, data.all_targets(), weighted);
    } else {
      detail::throw_one_target_only(Derived::name);
    }
    schema_ = std::move(schema);
    return report();
  } catch (const Error& error) {
    detail::rethrow_with_labels(error, data.schema);
  }

  /// Matches the columns of `data` by name to those of training.
  template <class Features>
  [[nodiscard]] auto predict(const BasicDataset<Features>& data) const {
    return self().predict(detail::conformed_features(data, schema_));
  }

 protected:
  /// For a model that learns in steps. The first call keeps the schema, and later ones match
  /// columns and labels to it.
  FitReport partial_fit(const Dataset& data, const FitControl& control = {}) {
    const FitControl weighted = detail::control_for(data, Derived::task, control);
    const auto learn = [&](const Dataset& rows) {
      try {
        if (rows.more_targets.size() > 0)
          return self().partial_fit(rows.features, rows.all_targets(), weighted);
        return self().partial_fit(rows.features, rows.targets, weighted);
      } catch (const Error& error) {
        detail::rethrow_with_labels(error, rows.schema);
      }
    };
    if (!is_fitted()) {
      Schema schema = data.schema;
      const FitReport result = learn(data);
      schema_ = std::move(schema);
      return result;
    }
    return learn(conform(data, schema_));
  }

  /// For the models that have these calls on samples.
  template <class Features>
  [[nodiscard]] auto decision_function(const BasicDataset<Features>& data) const {
    return self().decision_function(detail::conformed_features(data, schema_));
  }
  /// Matches the columns of `data` by name, as `predict` does.
  template <class Features>
  [[nodiscard]] auto predict_proba(const BasicDataset<Features>& data) const {
    return self().predict_proba(detail::conformed_features(data, schema_));
  }
  /// Likewise.
  template <class Features>
  [[nodiscard]] auto predict_std(const BasicDataset<Features>& data,
                                 Noise noise = Noise::excluded) const {
    return self().predict_std(detail::conformed_features(data, schema_), noise);
  }
  /// Likewise.
  template <class Features>
  [[nodiscard]] auto transform(const BasicDataset<Features>& data) const {
    return self().transform(detail::conformed_features(data, schema_));
  }
  /// Likewise.
  template <class Features>
  [[nodiscard]] auto predict_interval(const BasicDataset<Features>& data) const {
    return self().predict_interval(detail::conformed_features(data, schema_));
  }

  /// Throws `NotFitted` before a fit.
  void require_fitted() const { static_cast<void>(report()); }

  /// The last step of a fit from scratch.
  const FitReport& finish_fit(const FitReport& report, Schema schema = {}) noexcept {
    schema_ = std::move(schema);
    return finish_update(report);
  }

  /// The last step of a fit that goes on from an earlier one, and so keeps its schema.
  const FitReport& finish_update(const FitReport& report) noexcept {
    return report_.emplace(report);
  }

  /// Makes the model unfitted.
  void forget_fit() {
    report_.reset();
    schema_ = {};
  }

  /// These two pass the report and the schema to and from a model file.
  void save_fit(const auto& out) const {
    out("report", report());
    out("schema", schema_);
  }

  /// Reads what `save_fit` wrote.
  void load_fit(const auto& in) {
    in("report", report_.emplace());
    in("schema", schema_);
  }

 private:
  friend detail::Access;

  /// A `VectorView` refuses a matrix by itself, but a vector of Eigen's would not.
  template <class Features>
  [[nodiscard]] static constexpr bool takes_several_targets() {
    return requires(Derived& model, const Features& x, const MatrixView<double>& y) {
      model.fit(x, y, FitControl{});
    };
  }

  Derived& self() { return static_cast<Derived&>(*this); }
  [[nodiscard]] const Derived& self() const { return static_cast<const Derived&>(*this); }

  std::optional<FitReport> report_;
  Schema schema_;
};

}  // namespace kmlp::extend
