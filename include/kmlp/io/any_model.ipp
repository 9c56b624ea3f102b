#pragma once
#include <kmlp/classification/gaussian_process_classifier.hpp>
#include <kmlp/classification/kernel_fisher.hpp>
#include <kmlp/classification/kernel_neighbors.hpp>
#include <kmlp/classification/kernel_quadratic_bayes.hpp>
#include <kmlp/classification/kernel_ridge_classifier.hpp>
#include <kmlp/clustering/kernel_kmeans.hpp>
#include <kmlp/decomposition/kernel_cca.hpp>
#include <kmlp/decomposition/kernel_sammon.hpp>
#include <kmlp/ensemble/auto_model.hpp>
#include <kmlp/io/any_model.hpp>
#include <kmlp/io/detail/held_ensemble.hpp>
#include <kmlp/io/detail/held_pipeline.hpp>
#include <kmlp/io/detail/held_wrappers.hpp>
#include <kmlp/kernels/kernel_formula.hpp>
#include <kmlp/regression/recursive_feature_machine.hpp>
#include <kmlp/regression/sparse_gaussian_process.hpp>

namespace kmlp::detail {

/// Loads the one of `First, Rest...` that has this name.
template <class First, class... Rest>
[[nodiscard]] std::unique_ptr<HeldModel> load_named(const StateReader& in,
                                                    const std::string& name) {
  if (name == First::name) return std::unique_ptr<HeldModel>(new Holder<First>(in));
  if constexpr (sizeof...(Rest) > 0) return load_named<Rest...>(in, name);
  throw FileError("the file holds a ", in_quotes(name),
                  ", which AnyModel cannot; load it by its own type");
}

template <class Scalar>
[[nodiscard]] std::unique_ptr<HeldModel> load_built_in(const StateReader& in,
                                                       const std::string& name) {
  using K = AnyKernel;
  using F = KernelFormula;
  if (name == "GaussianProcess" && in.get<std::string>("kernel") == "scaled")
    return load_named<GaussianProcess<Scaled<PerFeature<K>>, Scalar>>(in, name);
  return load_named<GaussianProcess<F, Scalar>, KernelPCA<F, Scalar>, RBFNetwork<F, Scalar>,
                    KernelAdaline<K, Scalar>, KernelPerceptron<K, Scalar>, SVC<F, Scalar>,
                    NuSVC<F, Scalar>, SVR<F, Scalar>, NuSVR<F, Scalar>, OneClassSVM<F, Scalar>,
                    KernelRidge<F, Scalar>, NystroemRidge<F, Scalar>,
                    NystroemRidgeClassifier<F, Scalar>, KernelMLP<K, K, Scalar>,
                    KernelMLPClassifier<K, K, Scalar>, RecursiveFeatureMachine<K, Scalar>,
                    RecursiveFeatureMachineClassifier<K, Scalar>, KernelRidgeClassifier<F, Scalar>,
                    KernelFisher<F, Scalar>, KernelNeighbors<F, Scalar>, KernelKMeans<F, Scalar>,
                    KernelSammon<F, Scalar>, KernelCCA<F, F, Scalar>, KernelQuadraticBayes<F>,
                    GaussianProcessClassifier<F>, SparseGaussianProcess<F>>(in, name);
}

template <class Reader>
[[nodiscard]] std::unique_ptr<HeldModel> load_pipeline(const Reader& in) {
  const auto options = in.template get<PipelineOptions>("options");
  auto scaler = in.template get<AnyScaler>("transformer");
  auto last = in.template get<AnyModel>("final");
  TargetUnits units = load_target_units(in, options.target_scaling, last.task());
  return std::unique_ptr<HeldModel>(new HeldPipeline<decltype(last)>(
      std::move(scaler), last, std::move(units), in.template get<FitReport>("report"),
      in.template get<Schema>("schema")));
}

template <class Reader>
std::unique_ptr<HeldModel> load_any(const Reader& in) {
  const auto name = in.template get<std::string>("");
  if (name == "Pipeline") return load_pipeline(in);
  using Erased = decltype(in.template get<AnyModel>(""));
  if (name == "Ensemble") return std::unique_ptr<HeldModel>(new HeldEnsemble<Erased>(in));
  if (name == "Calibrated") return std::unique_ptr<HeldModel>(new HeldCalibrated<Erased>(in));
  if (name == "Conformal") return std::unique_ptr<HeldModel>(new HeldConformal<Erased>(in));
  if (name.starts_with("Auto")) return load_named<AutoRegressor, AutoClassifier>(in, name);
  if ((name == "GaussianProcessClassifier" || name == "SparseGaussianProcess") &&
      in.template get<std::string>("kernel") == "scaled") {
    return load_named<GaussianProcessClassifier<Scaled<AnyKernel>>,
                      SparseGaussianProcess<Scaled<PerFeature<AnyKernel>>>>(in, name);
  }
  const bool is_float = in.has("scalar") && in.template get<std::string>("scalar") == "float";
  return is_float ? load_built_in<float>(in, name) : load_built_in<double>(in, name);
}

}  // namespace kmlp::detail
