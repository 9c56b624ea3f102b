#pragma once
#include <kmlp/core/model.hpp>
#include <kmlp/decomposition/kernel_pca.hpp>
#include <kmlp/detail/model/state.hpp>
#include <kmlp/io/detail/model_holder.hpp>
#include <kmlp/io/model_file.hpp>
#include <kmlp/io/model_summary.hpp>
#include <kmlp/kernels/any_kernel.hpp>
#include <kmlp/neural/kernel_adaline.hpp>
#include <kmlp/neural/kernel_mlp.hpp>
#include <kmlp/neural/kernel_mlp_classifier.hpp>
#include <kmlp/neural/kernel_perceptron.hpp>
#include <kmlp/preprocessing/any_scaler.hpp>
#include <kmlp/preprocessing/pipeline.hpp>
#include <kmlp/regression/gaussian_process.hpp>
#include <kmlp/regression/kernel_ridge.hpp>
#include <kmlp/regression/nystroem_ridge.hpp>
#include <kmlp/regression/rbf_network.hpp>
#include <kmlp/svm/one_class_svm.hpp>
#include <kmlp/svm/svc.hpp>
#include <kmlp/svm/svr.hpp>
#include <memory>
#include <string>

namespace kmlp {
namespace detail {

/// Loads a built-in model. `Reader` is `StateReader`: this is a template so that a header-only
/// program compiles every model only if it loads one.
template <class Reader>
[[nodiscard]] std::unique_ptr<HeldModel> load_any(const Reader& in);

}  // namespace detail

/// A fitted model or pipeline of any type, for prediction. `load<AnyModel>` opens every file whose
/// kernels an `AnyKernel` or a `KernelFormula` can hold, behind any scalers, and a Gaussian process
/// with what its default has around one. Copies share the model, which never changes.
///
///     const auto model = load<AnyModel>("model.kmlp");
///     const RowMatrix<double> predictions = model.predict(X);
///
/// A fitted model of your own converts to it too. A call that the model lacks throws
/// `InvalidParameter`.
class AnyModel {
 public:
  /// What `predict` takes: a row for each sample.
  using Samples = FeatureView<double>;

  AnyModel() = default;

  /// Takes a fitted model. Throws `NotFitted` for any other.
  template <class M>
    requires(!std::derived_from<M, AnyModel> && Model<M>)
  AnyModel(M model)
      : AnyModel(std::unique_ptr<detail::HeldModel>(new detail::Holder<M>(std::move(model)))) {}

  /// Whether it holds a model.
  [[nodiscard]] bool is_fitted() const { return held_ != nullptr; }
  /// What it holds. This and all calls below throw `NotFitted` if it holds nothing.
  [[nodiscard]] const ModelSummary& summary() const { return held().summary; }
  /// What the model has learned.
  [[nodiscard]] Task task() const { return summary().task; }
  /// How its fit ended.
  [[nodiscard]] const FitReport& report() const { return held().report; }
  /// The names of its columns and classes.
  [[nodiscard]] const Schema& schema() const { return held().schema; }
  /// The number of columns that it takes.
  [[nodiscard]] Index feature_count() const { return summary().features; }
  /// -1 and +1 for novelty detection, and empty for regression.
  [[nodiscard]] const std::vector<int>& classes() const { return held().classes; }
  /// Whether `predict_proba` can be called.
  [[nodiscard]] bool has_probabilities() const { return held().has_probabilities; }
  /// Whether `predict_std` can be called.
  [[nodiscard]] bool has_standard_deviations() const { return summary().jitter.has_value(); }
  /// Whether `predict_interval` can be called.
  [[nodiscard]] bool has_intervals() const { return summary().interval_level.has_value(); }

  /// A row for each sample: its label, or its outputs.
  [[nodiscard]] RowMatrix<double> predict(const Samples& samples) const {
    return held().predict(samples);
  }
  /// Matches the columns of `data` by name to those of training.
  template <class Features>
  [[nodiscard]] RowMatrix<double> predict(const BasicDataset<Features>& data) const {
    return predict(detail::conformed_features(data, schema()));
  }
  /// The label, or the only output.
  [[nodiscard]] double predict_one(const VectorView<double>& x) const {
    double output = 0;
    predict_one(x, {&output, 1});
    return output;
  }
  /// The same for any number of outputs, which `outputs` must have room for exactly.
  void predict_one(const VectorView<double>& x, std::span<double> outputs) const {
    held().predict_one(x, outputs);
  }
  /// The values from which a classifier takes its labels.
  [[nodiscard]] RowMatrix<double> decision_function(const Samples& samples) const {
    return held().decision_function(samples);
  }
  /// Writes those of one sample.
  void decision_function_one(const VectorView<double>& x, std::span<double> values) const {
    held().decision_function_one(x, values);
  }
  /// A column for each of `classes()`.
  [[nodiscard]] RowMatrix<double> predict_proba(const Samples& samples) const {
    return held().predict_proba(samples);
  }
  /// Writes those of one sample.
  void predict_proba_one(const VectorView<double>& x, std::span<double> probabilities) const {
    held().predict_proba_one(x, probabilities);
  }

  /// At one sample: a row for each output or decision value, and a column for each feature.
  [[nodiscard]] RowMatrix<double> input_gradient(const VectorView<double>& x) const {
    return held().input_gradient(x);
  }
  /// Writes the same to `gradient`, row by row, without allocating.
  void input_gradient(const VectorView<double>& x, std::span<double> gradient) const {
    held().write_gradient(x, gradient);
  }

  /// Of a Gaussian process.
  [[nodiscard]] ColumnVector<double> predict_std(const Samples& samples,
                                                 Noise noise = Noise::excluded) const {
    return held().predict_std(samples, noise);
  }
  /// The same for one sample.
  [[nodiscard]] double predict_std_one(const VectorView<double>& x,
                                       Noise noise = Noise::excluded) const {
    return held().predict_std_one(x, noise);
  }

  /// Of a `Conformal`: the lower and the upper end for each sample.
  [[nodiscard]] RowMatrix<double> predict_interval(const Samples& samples) const {
    return held().predict_interval(samples);
  }
  /// Writes the two ends for one sample.
  void predict_interval_one(const VectorView<double>& x, std::span<double> ends) const {
    held().predict_interval_one(x, ends);
  }

  /// Of a `KernelCCA`, whose `predict` takes the first view.
  [[nodiscard]] RowMatrix<double> transform_second(const MatrixView<double>& second) const {
    return held().transform_second(second);
  }

  /// Of a `KernelPCA`. `pre_images(predict(X)).samples` denoises X.
  [[nodiscard]] PreImages<double> pre_images(const MatrixView<double>& projections) const {
    return held().pre_images(projections);
  }

  /// The intervals for `data`, whose columns are matched by name.
  template <class Features>
  [[nodiscard]] RowMatrix<double> predict_interval(const BasicDataset<Features>& data) const {
    return predict_interval(detail::conformed_features(data, schema()));
  }
  /// The same for the decision values.
  template <class Features>
  [[nodiscard]] RowMatrix<double> decision_function(const BasicDataset<Features>& data) const {
    return decision_function(detail::conformed_features(data, schema()));
  }
  /// The same for the probabilities.
  template <class Features>
  [[nodiscard]] RowMatrix<double> predict_proba(const BasicDataset<Features>& data) const {
    return predict_proba(detail::conformed_features(data, schema()));
  }
  /// The same for the standard deviations.
  [[nodiscard]] ColumnVector<double> predict_std(const Dataset& data,
                                                 Noise noise = Noise::excluded) const {
    return predict_std(detail::conformed_features(data, schema()), noise);
  }

 private:
  friend detail::Access;

  explicit AnyModel(std::unique_ptr<detail::HeldModel> held) : held_(std::move(held)) {}

  [[nodiscard]] const detail::HeldModel& held() const {
    if (!held_) throw NotFitted("AnyModel is not fitted; load or assign a model first");
    return *held_;
  }

  void save(const detail::StateWriter& out) const { held().save(out); }
  void load(const auto& in) { held_ = detail::load_any(in); }

  std::shared_ptr<const detail::HeldModel> held_;
};

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/io/any_model.ipp>
#endif
