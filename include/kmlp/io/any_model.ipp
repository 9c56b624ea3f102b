#pragma once
#include <kmlp/ensemble/auto_model.hpp>
#include <kmlp/io/any_model.hpp>
#include <kmlp/io/detail/held_ensemble.hpp>
#include <kmlp/io/detail/held_pipeline.hpp>
#include <kmlp/io/detail/held_wrappers.hpp>
#include <kmlp/regression/recursive_feature_machine.hpp>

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
  if (name == "GaussianProcess" && in.get<std::string>("kernel") == "scaled")
    return load_named<GaussianProcess<Scaled<PerFeature<K>>, Scalar>>(in, name);
  return load_named<GaussianProcess<K, Scalar>, KernelPCA<K, Scalar>, RBFNetwork<K, Scalar>,
                    KernelAdaline<K, Scalar>, KernelPerceptron<K, Scalar>, SVC<K, Scalar>,
                    NuSVC<K, Scalar>, SVR<K, Scalar>, NuSVR<K, Scalar>, OneClassSVM<K, Scalar>,
                    KernelRidge<K, Scalar>, NystroemRidge<K, Scalar>,
                    NystroemRidgeClassifier<K, Scalar>, KernelMLP<K, K, Scalar>,
                    KernelMLPClassifier<K, K, Scalar>, RecursiveFeatureMachine<K, Scalar>,
                    RecursiveFeatureMachineClassifier<K, Scalar>>(in, name);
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
  const bool is_float = in.has("scalar") && in.template get<std::string>("scalar") == "float";
  return is_float ? load_built_in<float>(in, name) : load_built_in<double>(in, name);
}

}  // namespace kmlp::detail
