#pragma once
#include <kmlp/core/model.hpp>
#include <kmlp/core/state.hpp>
#include <kmlp/kernels/concepts.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace kmlp {

/// What an `AnyModel` holds. For a pipeline, all that is not about its input describes its last
/// step.
struct ModelSummary {
  std::string name{};  ///< Of the class, as in "SVC".
  Task task = Task::regression;
  std::string scalar{};              ///< "float" or "double".
  std::vector<std::string> steps{};  ///< The transformers before the model.
  Index features = 0;
  bool takes_any_width = false;  ///< True of a model from LIBSVM.
  std::string kernel{};
  std::string hidden_kernel{};  ///< Empty but for a network.
  std::vector<Parameter> parameters{};
  std::optional<Index> support_vectors{};
  /// The labels that each column of `decision_function` is for and against, in a model of pairs.
  std::vector<std::pair<int, int>> pairs{};
  std::vector<double> loss_curve{};
  std::vector<double> eigenvalues{};  ///< Of a kernel PCA.
  std::optional<double> jitter{};  ///< Set for a Gaussian process, which alone has `predict_std`.
};

namespace detail {

template <class T>
[[nodiscard]] std::string name_of([[maybe_unused]] const T& object) {
  if constexpr (requires { requires std::tuple_size_v<typename T::Parts> == 1; }) {
    return name_of(object.kernel);
  } else if constexpr (HasName<T>) {
    return std::string(T::name);
  } else if constexpr (requires { object.name(); }) {
    return std::string(object.name());
  } else {
    return "unnamed";
  }
}

template <class M>
[[nodiscard]] ModelSummary summary_of(const M& model) {
  ModelSummary summary;
  if constexpr (requires { model.summary(); }) {
    summary = model.summary();
  } else if constexpr (requires { model.transformer(); }) {
    summary = summary_of(model.model());
    summary.steps.insert(summary.steps.begin(), name_of(model.transformer()));
    if constexpr (requires { model.transformer().takes_any_width(); })
      summary.takes_any_width = model.transformer().takes_any_width();
  } else {
    summary = {.name = name_of(model),
               .task = M::task,
               .scalar = std::string(scalar_name<typename M::Scalar>),
               .parameters = parameters_of(model)};
    if constexpr (requires { model.kernel(); }) summary.kernel = name_of(model.kernel());
    if constexpr (requires { model.hidden_kernel(); })
      summary.hidden_kernel = name_of(model.hidden_kernel());
    if constexpr (requires { model.support_rows(); })
      summary.support_vectors = std::ssize(model.support_rows());
    if constexpr (requires { model.takes_any_width(); })
      summary.takes_any_width = model.takes_any_width();
    if constexpr (requires { model.pairs(); }) summary.pairs = model.pairs();
    if constexpr (requires { model.loss_curve(); }) summary.loss_curve = model.loss_curve();
    if constexpr (requires { model.eigenvalues(); }) summary.eigenvalues = model.eigenvalues();
    if constexpr (requires { model.jitter(); }) summary.jitter = model.jitter();
  }
  if constexpr (requires { model.feature_count(); }) summary.features = model.feature_count();
  return summary;
}

/// The calls of a fitted model, behind plain types.
struct HeldModel {
  HeldModel() = default;
  HeldModel(const HeldModel&) = delete;
  HeldModel& operator=(const HeldModel&) = delete;
  virtual ~HeldModel() = default;

  [[nodiscard]] virtual RowMatrix<double> predict(const FeatureView<double>& samples) const = 0;
  [[nodiscard]] virtual double predict_one(const VectorView<double>& x) const = 0;
  [[nodiscard]] virtual RowMatrix<double> decision_function(
      const FeatureView<double>& samples) const = 0;
  [[nodiscard]] virtual RowMatrix<double> predict_proba(
      const FeatureView<double>& samples) const = 0;
  [[nodiscard]] virtual ColumnVector<double> predict_std(const FeatureView<double>& samples,
                                                         Noise noise) const = 0;
  virtual void save(const StateWriter& out) const = 0;

  ModelSummary summary;
  FitReport report;
  Schema schema;
  std::vector<int> classes;
  bool has_probabilities = false;
};

template <Model M>
class Holder final : public HeldModel {
  static RowMatrix<double> widened(const MatrixView<double>& values) { return values.matrix(); }

  /// A model that takes dense rows only gets them dense.
  struct Dense : MatrixView<double> {
    FeatureView<double> kept;
    explicit Dense(const FeatureView<double>& view)
        : MatrixView<double>(view.dense().matrix()), kept(view) {}
  };
  [[nodiscard]] static decltype(auto) input(const FeatureView<double>& samples) {
    if constexpr (MayBeSparse<typename M::Samples>) {
      return samples;
    } else {
      return Dense(samples.is_sparse() ? FeatureView<double>::owning(samples.sparse().dense(
                                             "this model takes dense rows only"))
                                       : samples);
    }
  }

 public:
  explicit Holder(M model) : model_(std::move(model)) {
    report = model_.report();
    schema = model_.schema();
    summary = summary_of(model_);
    is_float_ = summary.scalar == "float" && M::task == Task::regression;
    if constexpr (Classifier<M>) classes = model_.classes();
    if constexpr (M::task == Task::novelty_detection) classes = {-1, 1};
    if constexpr (requires { model_.has_probabilities(); })
      has_probabilities = model_.has_probabilities();
  }

  [[nodiscard]] RowMatrix<double> predict(const FeatureView<double>& samples) const override {
    RowMatrix<double> result = widened(model_.predict(input(samples)));
    for (double& value : std::span(result.data(), result.size())) value = rounded(value);
    return result;
  }

  [[nodiscard]] double predict_one(const VectorView<double>& x) const override {
    const auto result = model_.predict_one(x);
    if constexpr (std::is_arithmetic_v<decltype(result)>) {
      return rounded(result);
    } else {
      if (result.size() != 1)
        throw InvalidData("the model has ", result.size(), " outputs; call predict");
      return rounded(result[0]);
    }
  }

  [[nodiscard]] RowMatrix<double> decision_function(
      [[maybe_unused]] const FeatureView<double>& samples) const override {
    if constexpr (requires { model_.decision_function(input(samples)); })
      return widened(model_.decision_function(input(samples)));
    throw InvalidParameter(summary.name, " has no decision values");
  }

  [[nodiscard]] RowMatrix<double> predict_proba(
      [[maybe_unused]] const FeatureView<double>& samples) const override {
    if constexpr (requires { model_.predict_proba(input(samples)); })
      return widened(model_.predict_proba(input(samples)));
    throw InvalidParameter(summary.name, " has no probabilities");
  }

  [[nodiscard]] ColumnVector<double> predict_std(
      [[maybe_unused]] const FeatureView<double>& samples,
      [[maybe_unused]] Noise noise) const override {
    if constexpr (requires { model_.predict_std(input(samples)); })
      return widened(model_.predict_std(input(samples), noise));
    throw InvalidParameter(summary.name, " has no standard deviations");
  }

  void save(const StateWriter& out) const override { out("", model_); }

 private:
  /// A loaded pipeline undoes the target's scaling in double, and must end as the saved one did.
  [[nodiscard]] double rounded(double value) const {
    return is_float_ ? static_cast<float>(value) : value;
  }

  M model_;
  bool is_float_ = false;
};

}  // namespace detail
}  // namespace kmlp
