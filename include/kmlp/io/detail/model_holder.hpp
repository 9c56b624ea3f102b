#pragma once
#include <kmlp/core/model.hpp>
#include <kmlp/decomposition/pre_images.hpp>
#include <kmlp/detail/model/one_row.hpp>
#include <kmlp/detail/model/state.hpp>
#include <kmlp/io/model_summary.hpp>
#include <kmlp/kernels/concepts.hpp>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

/// The type erasure behind `AnyModel`: `HeldModel` is the interface, and `Holder<M>` implements it
/// for a fitted model of type M. Each ability beyond the concept `Model` is detected at compile
/// time, and used where the model has it.
namespace kmlp::detail {

/// The name of a model, scaler or kernel. A `Scaled` or `PerFeature` kernel goes by the name of the
/// kernel within.
template <class T>
[[nodiscard]] std::string name_of([[maybe_unused]] const T& object) {
  if constexpr (requires {
                  requires std::tuple_size<typename T::Parts>::value == 1;
                  object.kernel;
                }) {
    return name_of(object.kernel);
  } else if constexpr (HasName<T>) {
    return std::string(T::name);
  } else if constexpr (requires { object.name(); }) {
    return std::string(object.name());
  } else {
    return "unnamed";
  }
}

/// Fills `summary`. For a pipeline or a wrapper it describes the model within first, and then adds
/// what the outer one knows.
template <class M>
void summarize(const M& model, ModelSummary& summary) {
  if constexpr (requires { summary = model.summary(); }) {
    // An `AnyModel` has its summary already.
    summary = model.summary();
  } else if constexpr (requires { model.transformer(); }) {
    // A `Pipeline`.
    summarize(model.model(), summary);
    summary.steps.insert(summary.steps.begin(), name_of(model.transformer()));
    if constexpr (requires { model.transformer().columns()[0].unit; }) {
      // Scalers in a row divide a feature by the product of their units.
      const auto& columns = model.transformer().columns();
      summary.feature_units.resize(columns.size(), 1);
      for (std::size_t i = 0; i < columns.size(); ++i) summary.feature_units[i] *= columns[i].unit;
    } else {
      // This step is no scaler, so the units of later steps are not those of the user's features.
      summary.feature_units.clear();
    }
    if constexpr (requires { model.transformer().takes_any_width(); })
      summary.takes_any_width = model.transformer().takes_any_width();
    if constexpr (requires { model.log_shift(); }) {
      if (model.log_shift()) summary.log_shift = model.log_shift();
    }
  } else if constexpr (requires { typename M::Wrapped; }) {
    // A wrapper, such as `Conformal`, `Calibrated` or `Tuned`.
    summarize(model.model(), summary);
    if constexpr (requires { model.level(); }) summary.interval_level = model.level();
    if constexpr (requires { model.positive_class(); }) {
      summary.is_calibrated = true;
      summary.threshold = model.threshold();
      summary.positive_class = model.positive_class();
    }
  } else {
    // The innermost model.
    summary.name = name_of(model);
    summary.task = M::task;
    summary.scalar =
        requires { requires std::same_as<typename M::Scalar, float>; } ? "float" : "double";
    summary.parameters = parameters_of(model);
    if constexpr (requires { model.kernel(); }) summary.kernel = name_of(model.kernel());
    if constexpr (requires { model.hidden_kernel(); })
      summary.hidden_kernel = name_of(model.hidden_kernel());
    if constexpr (requires { model.support_rows(); })
      summary.support_vectors = std::ssize(model.support_rows());
    if constexpr (requires { model.takes_any_width(); })
      summary.takes_any_width = model.takes_any_width();
    if constexpr (requires { model.pairs(); }) summary.pairs = model.pairs();
    if constexpr (requires { model.loss_curve(); }) summary.loss_curve = model.loss_curve();
    if constexpr (requires { summary.validation_curve = model.validation_curve(); })
      summary.validation_curve = model.validation_curve();
    if constexpr (requires { copy_of(model.feature_scales()); }) {
      const RowMatrix<double> scales = copy_of(model.feature_scales());
      summary.feature_scales.assign(scales.data(), scales.data() + scales.size());
    }
    if constexpr (requires { model.eigenvalues(); }) summary.eigenvalues = model.eigenvalues();
    if constexpr (requires { summary.total_variance = model.total_variance(); })
      summary.total_variance = model.total_variance();
    if constexpr (requires { summary.correlations = model.correlations(); })
      summary.correlations = model.correlations();
    if constexpr (requires { summary.cluster_sizes = model.cluster_sizes(); })
      summary.cluster_sizes = model.cluster_sizes();
    if constexpr (requires { model.second_kernel(); })
      summary.second_kernel = name_of(model.second_kernel());
    if constexpr (requires { model.jitter(); }) summary.jitter = model.jitter();
    if constexpr (requires { summary.feature_importances = model.feature_importances(); })
      summary.feature_importances = model.feature_importances();
    if constexpr (requires { summary.members = model.members(); }) {
      summary.members = model.members();
    } else if constexpr (requires { std::get<0>(model.members()), model.weights()[0]; }) {
      // An `Ensemble` holds its members in a tuple, since their types differ.
      const auto add = [&](const auto& member) {
        ModelSummary own;
        summarize(member, own);
        summary.members.push_back({own.name, model.weights()[summary.members.size()]});
      };
      std::apply([&](const auto&... members) { (add(members), ...); }, model.members());
    }
  }
  // The outermost model writes this last, because a transformer may change the number of columns.
  if constexpr (requires { model.feature_count(); }) summary.features = model.feature_count();
}

/// The calls of a fitted model, in double whatever the model's own scalar type is. By default a
/// call for one sample goes through its counterpart for many, and that throws `InvalidParameter`.
struct HeldModel {
  HeldModel() = default;
  HeldModel(const HeldModel&) = delete;
  HeldModel& operator=(const HeldModel&) = delete;
  virtual ~HeldModel() = default;

  [[nodiscard]] virtual RowMatrix<double> predict(const FeatureView<double>& samples) const = 0;
  virtual void predict_one(const VectorView<double>& x, std::span<double> out) const = 0;
  virtual void decision_function_one(const VectorView<double>& x, std::span<double> out) const;
  virtual void predict_proba_one(const VectorView<double>& x, std::span<double> out) const;
  [[nodiscard]] virtual double predict_std_one(const VectorView<double>& x, Noise noise) const;
  /// `input_gradient` into `out`, with a row for each output.
  virtual void write_gradient(const VectorView<double>& x, std::span<double> out) const;
  [[nodiscard]] virtual RowMatrix<double> decision_function(
      const FeatureView<double>& samples) const;
  [[nodiscard]] virtual RowMatrix<double> predict_proba(const FeatureView<double>& samples) const;
  [[nodiscard]] virtual ColumnVector<double> predict_std(const FeatureView<double>& samples,
                                                         Noise noise) const;
  [[nodiscard]] virtual RowMatrix<double> predict_interval(
      const FeatureView<double>& samples) const;
  [[nodiscard]] virtual RowMatrix<double> input_gradient(const VectorView<double>& x) const;
  [[nodiscard]] virtual RowMatrix<double> transform_second(const MatrixView<double>& second) const;
  [[nodiscard]] virtual PreImages<double> pre_images(const MatrixView<double>& projections) const;
  virtual void save(const StateWriter& out) const = 0;

  /// Throws `InvalidParameter` with the message "<model> has no <what>".
  [[noreturn]] void throw_lacks(std::string_view what) const;

  ModelSummary summary;
  FitReport report;
  Schema schema;
  std::vector<int> classes;
  bool has_probabilities = false;
};

/// Owns a fitted model and passes each call on to it. A call that M lacks goes to the default in
/// `HeldModel`, or throws.
template <Model M>
class Holder : public HeldModel {
  /// The samples, made dense if the model takes no sparse rows.
  [[nodiscard]] static decltype(auto) accepted(const FeatureView<double>& samples) {
    if constexpr (MayBeSparse<typename M::Samples>) {
      return samples;
    } else {
      return dense_rows(samples);
    }
  }
  /// What `accepted` returns, as an argument of the model. This only borrows, so the calls below
  /// write `input(accepted(samples))`, where a dense copy lives until the model has returned.
  [[nodiscard]] static decltype(auto) input(const FeatureView<double>& samples) {
    if constexpr (MayBeSparse<typename M::Samples>) {
      return samples;
    } else {
      return samples.dense().matrix();
    }
  }

 public:
  explicit Holder(M&& model) : model_(std::move(model)) { describe(); }
  /// Loads the model from its saved state.
  explicit Holder(const StateReader& in) : model_() {
    in("", model_);
    describe();
  }

  [[nodiscard]] RowMatrix<double> predict(
      [[maybe_unused]] const FeatureView<double>& samples) const override {
    if constexpr (requires { model_.predict(input(samples)); })
      return copy_of(model_.predict(input(accepted(samples))));
    throw_lacks("predictions");
  }

  void predict_one(const VectorView<double>& x, std::span<double> out) const override {
    if (!predict_into(model_, x, out)) throw_lacks("predictions");
  }

  void decision_function_one(const VectorView<double>& x, std::span<double> out) const override {
    if (!decisions_into(model_, x, out)) HeldModel::decision_function_one(x, out);
  }

  void predict_proba_one(const VectorView<double>& x, std::span<double> out) const override {
    if (!probabilities_into(model_, x, out)) HeldModel::predict_proba_one(x, out);
  }

  [[nodiscard]] double predict_std_one(const VectorView<double>& x, Noise noise) const override {
    if constexpr (requires { model_.predict_std_one(x, noise); })
      return model_.predict_std_one(x, noise);
    return HeldModel::predict_std_one(x, noise);
  }

  void write_gradient(const VectorView<double>& x, std::span<double> out) const override {
    if (!gradient_into(model_, x, out)) HeldModel::write_gradient(x, out);
  }

  [[nodiscard]] RowMatrix<double> decision_function(
      const FeatureView<double>& samples) const override {
    if constexpr (requires { model_.decision_function(input(samples)); })
      return copy_of(model_.decision_function(input(accepted(samples))));
    return HeldModel::decision_function(samples);
  }

  [[nodiscard]] RowMatrix<double> predict_proba(const FeatureView<double>& samples) const override {
    if constexpr (requires { model_.predict_proba(input(samples)); })
      return copy_of(model_.predict_proba(input(accepted(samples))));
    return HeldModel::predict_proba(samples);
  }

  [[nodiscard]] ColumnVector<double> predict_std(const FeatureView<double>& samples,
                                                 Noise noise) const override {
    if constexpr (requires { model_.predict_std(input(samples), noise); })
      return copy_of(model_.predict_std(input(accepted(samples)), noise));
    return HeldModel::predict_std(samples, noise);
  }

  [[nodiscard]] RowMatrix<double> predict_interval(
      const FeatureView<double>& samples) const override {
    if constexpr (requires { model_.has_intervals(), model_.predict_interval(input(samples)); })
      return copy_of(model_.predict_interval(input(accepted(samples))));
    return HeldModel::predict_interval(samples);
  }

  [[nodiscard]] RowMatrix<double> input_gradient(const VectorView<double>& x) const override {
    if constexpr (Differentiable<M>) return copy_of(model_.input_gradient(x));
    return HeldModel::input_gradient(x);
  }

  [[nodiscard]] RowMatrix<double> transform_second(
      const MatrixView<double>& second) const override {
    if constexpr (requires { model_.transform_second(second.matrix()); })
      return copy_of(model_.transform_second(second.matrix()));
    return HeldModel::transform_second(second);
  }

  [[nodiscard]] PreImages<double> pre_images(const MatrixView<double>& projections) const override {
    if constexpr (requires { model_.pre_images(projections).statuses; }) {
      auto found = model_.pre_images(projections);
      return {copy_of(found.samples), std::move(found.distances), std::move(found.statuses)};
    }
    return HeldModel::pre_images(projections);
  }

  void save(const StateWriter& out) const override { out("", model_); }

 private:
  /// Fills the data members of `HeldModel`. Throws `NotFitted` if the model has no fit.
  void describe() {
    report = model_.report();
    if (!model_.is_fitted()) throw NotFitted(name_of(model_), " is not fitted; call fit first");
    summarize(model_, summary);
    if constexpr (requires { schema = model_.schema(); }) schema = model_.schema();
    if constexpr (M::task == Task::novelty_detection) {
      // The labels of an outlier and of an inlier.
      classes = {-1, 1};
    } else if constexpr (Classifier<M> && requires { classes = model_.classes(); }) {
      classes = model_.classes();
    }
    if constexpr (requires { model_.has_probabilities(); })
      has_probabilities = model_.has_probabilities();
  }

  M model_;
};

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/io/detail/model_holder.ipp>
#endif
