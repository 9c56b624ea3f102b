#pragma once
#include <kmlp/core/model.hpp>
#include <kmlp/core/state.hpp>
#include <kmlp/decomposition/kernel_pca.hpp>
#include <kmlp/io/model_file.hpp>
#include <kmlp/io/model_holder.hpp>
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
template <class Reader>
[[nodiscard]] std::shared_ptr<const HeldModel> load_any(const Reader& in);
}  // namespace detail

/// A fitted model or pipeline of any type, for prediction. `load<AnyModel>` opens every file whose
/// kernels an `AnyKernel` can hold, behind any scalers, and a Gaussian process with a factor and
/// lengths around one. Copies share the model, which never changes.
class AnyModel {
 public:
  using Samples = FeatureView<double>;

  AnyModel() = default;

  template <class M>
    requires(!std::derived_from<M, AnyModel> && Model<M>)
  AnyModel(M model) : held_(std::make_shared<detail::Holder<M>>(std::move(model))) {}

  [[nodiscard]] bool is_fitted() const { return held_ != nullptr; }
  [[nodiscard]] const ModelSummary& summary() const { return held().summary; }
  [[nodiscard]] Task task() const { return summary().task; }
  [[nodiscard]] const FitReport& report() const { return held().report; }
  [[nodiscard]] const Schema& schema() const { return held().schema; }
  [[nodiscard]] Index feature_count() const { return summary().features; }
  /// -1 and +1 for novelty detection, and empty for regression.
  [[nodiscard]] const std::vector<int>& classes() const { return held().classes; }
  [[nodiscard]] bool has_probabilities() const { return held().has_probabilities; }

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
    return held().predict_one(x);
  }
  [[nodiscard]] RowMatrix<double> decision_function(const Samples& samples) const {
    return held().decision_function(samples);
  }
  /// A column for each of `classes()`.
  [[nodiscard]] RowMatrix<double> predict_proba(const Samples& samples) const {
    return held().predict_proba(samples);
  }

  /// Of a Gaussian process.
  [[nodiscard]] ColumnVector<double> predict_std(const Samples& samples,
                                                 Noise noise = Noise::excluded) const {
    return held().predict_std(samples, noise);
  }

  /// These three match columns by name, as `predict` does.
  template <class Features>
  [[nodiscard]] RowMatrix<double> decision_function(const BasicDataset<Features>& data) const {
    return decision_function(detail::conformed_features(data, schema()));
  }
  template <class Features>
  [[nodiscard]] RowMatrix<double> predict_proba(const BasicDataset<Features>& data) const {
    return predict_proba(detail::conformed_features(data, schema()));
  }
  [[nodiscard]] ColumnVector<double> predict_std(const Dataset& data,
                                                 Noise noise = Noise::excluded) const {
    return predict_std(detail::conformed_features(data, schema()), noise);
  }

 private:
  friend detail::Access;

  [[nodiscard]] const detail::HeldModel& held() const {
    if (!held_) throw NotFitted("AnyModel is not fitted; load or assign a model first");
    return *held_;
  }

  void save(const detail::StateWriter& out) const { held().save(out); }
  // A template, so that only a program that loads pays to compile every model.
  void load(const auto& in) { held_ = detail::load_any(in); }

  std::shared_ptr<const detail::HeldModel> held_;
};

namespace detail {

/// An `AnyModel` as the last step of a `Pipeline`, which needs to know its task when compiled.
template <Task known>
struct AnyFinal : AnyModel {
  using Scalar = double;
  static constexpr Task task = known;
};

template <class Scalar, class Reader>
[[nodiscard]] std::shared_ptr<const HeldModel> load_built_in(const Reader& in,
                                                             const std::string& name) {
  std::shared_ptr<const HeldModel> held;
  const auto try_each = [&]<class... Models>(std::type_identity<Models>...) {
    ((name == Models::name &&
      (held = std::make_shared<Holder<Models>>(in.template get<Models>("")))) ||
     ...);
  };
  using K = AnyKernel;
  using std::type_identity;
  if (name == "GaussianProcess" && in.template get<std::string>("kernel") == "scaled") {
    try_each(type_identity<GaussianProcess<Scaled<PerFeature<K>>, Scalar>>{});
    return held;
  }
  try_each(type_identity<GaussianProcess<K, Scalar>>{}, type_identity<KernelPCA<K, Scalar>>{},
           type_identity<RBFNetwork<K, Scalar>>{}, type_identity<KernelAdaline<K, Scalar>>{},
           type_identity<KernelPerceptron<K, Scalar>>{}, type_identity<SVC<K, Scalar>>{},
           type_identity<NuSVC<K, Scalar>>{}, type_identity<SVR<K, Scalar>>{},
           type_identity<NuSVR<K, Scalar>>{}, type_identity<OneClassSVM<K, Scalar>>{},
           type_identity<KernelRidge<K, Scalar>>{}, type_identity<NystroemRidge<K, Scalar>>{},
           type_identity<NystroemRidgeClassifier<K, Scalar>>{},
           type_identity<KernelMLP<K, K, Scalar>>{},
           type_identity<KernelMLPClassifier<K, K, Scalar>>{});
  if (!held)
    throw FileError("the file holds a ", in_quotes(name),
                    ", which AnyModel cannot; load it by its own type");
  return held;
}

template <Task task, class Reader>
[[nodiscard]] std::shared_ptr<const HeldModel> load_pipeline(const Reader& in) {
  using M = Pipeline<AnyScaler, AnyFinal<task>>;
  auto held = std::make_shared<Holder<M>>(in.template get<M>(""));
  in.require(held->summary.task == task, "has the wrong task");
  return held;
}

template <class Reader>
std::shared_ptr<const HeldModel> load_any(const Reader& in) {
  const auto name = in.template get<std::string>("");
  if (name != "Pipeline") {
    const bool is_float = in.has("scalar") && in.template get<std::string>("scalar") == "float";
    return is_float ? load_built_in<float>(in, name) : load_built_in<double>(in, name);
  }
  const auto task = in.template get<Task>("task");
  if (task == Task::classification) return load_pipeline<Task::classification>(in);
  if (task == Task::regression) return load_pipeline<Task::regression>(in);
  if (task == Task::transformation) return load_pipeline<Task::transformation>(in);
  return load_pipeline<Task::novelty_detection>(in);
}

}  // namespace detail
}  // namespace kmlp
