// The table of models. To add one, add a row to `models` below.
#include "models.hpp"

#include <algorithm>
#include <array>
#include <kmlp/kmlp.hpp>

#include "learner_of.hpp"

namespace cli {
namespace {

using namespace kmlp;

/// The values of the command line, each of which the model must have a use for.
Parameters parameters_for(const std::vector<Parameter>& known, const Settings& settings) {
  const auto has = [&](const std::string& path) {
    return std::any_of(known.begin(), known.end(),
                       [&](const Parameter& p) { return p.path == path; });
  };
  Parameters values = settings.parameters;
  values["threads"] = settings.threads;
  if (settings.probabilities && has("probabilities")) values["probabilities"] = 1;
  // A direct solve is exact and keeps no cache, so these two do no harm.
  for (const char* harmless : {"tolerance", "cache_mb"}) {
    if (!has(harmless)) values.erase(harmless);
  }
  for (const auto& [path, value] : values) {
    if (has(path)) continue;
    throw InvalidParameter(
        path == "intercept" ? "--no-" : "--", flag_of(path), " does not apply to ",
        path.starts_with("kernel.") && !settings.kernel.empty() ? "--kernel " + settings.kernel
                                                                : "--model " + settings.model);
  }
  return values;
}

/// A period is in the columns' own units, so they are then only centred. The periodic kernel has no
/// other use for their scale.
AnyScaler scaler_for(const Settings& s) {
  if (s.scale == "none") return StandardScaler({.unit_variance = false, .zero_mean = false});
  if (s.gives_period()) return StandardScaler(StandardScalerOptions{.unit_variance = false});
  if (s.scale == "robust") return RobustScaler{};
  if (s.scale == "rank") return RankScaler{};
  return s.scale == "minmax" ? AnyScaler(MinMaxScaler{}) : AnyScaler();
}

/// Sets the model's parameters from the command line.
template <Model M>
M with_settings(const M& given, const Settings& s) {
  M model = with_parameters(given, parameters_for(parameters_of(given), s));
  model.options().validate();
  return model;
}

/// Puts the scalers of the features and the target around `model`.
template <Model M>
TunablePtr scaled(const M& model, const Settings& s) {
  if (s.scale == "none" && !s.log_target) return LearnerOf<M>::make(model);
  const TargetScaling scaling = s.log_target   ? TargetScaling::logarithmic
                                : Regressor<M> ? TargetScaling::standard
                                               : TargetScaling::none;
  return LearnerOf<Pipeline<AnyScaler, M>>::make(scaler_for(s), model, PipelineOptions{scaling});
}

template <Model M>
TunablePtr configured(const M& given, const Settings& s) {
  return scaled(with_settings(given, s), s);
}

/// The options with the seed and the class weighting of the command line.
template <class Options>
Options seeded(Options options, const Settings& s) {
  options.seed = s.seed;
  if constexpr (requires { options.class_weighting; }) {
    if (s.balanced) options.class_weighting = ClassWeighting::balanced;
  }
  return options;
}

FromData<AnyKernel> kernel_named(const std::string& name) {
  return from_data(AnyKernel::named(name));
}

/// A model with one kernel, in the precision that was asked for.
template <template <class, class> class M>
TunablePtr kernel_model(const Settings& s, Task /*task*/) {
  if (s.precision == "float") return configured(M<AnyKernel, float>(kernel_named(s.kernel)), s);
  return configured(M<AnyKernel, double>(kernel_named(s.kernel)), s);
}

/// The same, for a model that takes the seed of the command line.
template <template <class, class> class M>
TunablePtr seeded_model(const Settings& s, Task /*task*/) {
  const auto kernel = kernel_named(s.kernel);
  const auto options = seeded(typename M<AnyKernel, double>::Options{}, s);
  if (s.precision == "float") return configured(M<AnyKernel, float>(kernel, options), s);
  return configured(M<AnyKernel, double>(kernel, options), s);
}

TunablePtr nystroem(const Settings& s, Task task) {
  if (task == Task::classification) return seeded_model<NystroemRidgeClassifier>(s, task);
  return seeded_model<NystroemRidge>(s, task);
}

TunablePtr feature_machine(const Settings& s, Task task) {
  if (task == Task::classification) return seeded_model<RecursiveFeatureMachineClassifier>(s, task);
  return seeded_model<RecursiveFeatureMachine>(s, task);
}

TunablePtr automatic(const Settings& s, Task task) {
  if (!s.kernel.empty() || s.scale != "none" || !s.precision.empty())
    throw InvalidParameter("--model auto chooses its own --kernel, --scale and --precision");
  if (task == Task::regression) return configured(AutoRegressor({.seed = s.seed}), s);
  return LearnerOf<AutoClassifier>::make(with_settings(AutoClassifier({.seed = s.seed}), s));
}

/// The paper's polynomial is (w.x + 1)^degree, so its gamma does not come from the data.
extend::KernelSetting<AnyKernel> layer_kernel(const std::string& name, const Settings& s) {
  if (s.paper && name == "polynomial") return Polynomial{.gamma = 1, .coef0 = 1};
  return kernel_named(name);
}

template <class Scalar>
TunablePtr network_in(const Settings& s, Task task) {
  const auto kernel = layer_kernel(s.kernel, s);
  const auto hidden = layer_kernel(s.hidden_kernel.empty() ? "linear" : s.hidden_kernel, s);
  KernelMLPOptions options = s.paper      ? KernelMLPOptions::paper()
                             : s.accurate ? KernelMLPOptions::accurate()
                                          : KernelMLPOptions{};
  options = seeded(options, s);
  if (task == Task::classification)
    return configured(KernelMLPClassifier<AnyKernel, AnyKernel, Scalar>(kernel, hidden, options),
                      s);
  if (s.paper) {  // its logistic output could not reach the targets
    options.output_activation = Activation::identity;
    options.learning_rate.reset();
  }
  return configured(KernelMLP<AnyKernel, AnyKernel, Scalar>(kernel, hidden, options), s);
}

TunablePtr network(const Settings& s, Task task) {
  return s.precision == "float" ? network_in<float>(s, task) : network_in<double>(s, task);
}

/// What the command line gives is not learned. A given width holds for all features alike.
TunablePtr gaussian_process(const Settings& s, Task /*task*/) {
  using Kernel = Scaled<PerFeature<AnyKernel>>;
  const Kernel kernel(1, {AnyKernel::named(s.kernel)});
  GaussianProcessOptions options{.seed = s.seed};
  for (const std::string& text : s.grid)
    options.fixed.push_back(path_of(text.substr(0, text.find('='))));
  for (const auto& [path, value] : s.parameters) options.fixed.push_back(path);
  std::erase_if(options.fixed, [](const std::string& path) {
    return path != "noise" && !path.starts_with("kernel.");
  });
  const auto is_width = [](const std::string& path) {
    return path == "kernel.gamma" || path == "kernel.length" || path == "kernel.period";
  };
  if (std::none_of(options.fixed.begin(), options.fixed.end(), is_width))
    return configured(GaussianProcess<Kernel>(from_data(kernel), options), s);
  options.fixed.emplace_back("lengths");
  options.learn = Learn::all;
  return configured(GaussianProcess<Kernel>(kernel, options), s);
}

constexpr std::array models{
    ModelKind{.name = "auto",
              .make = automatic,
              .takes_sparse_rows = false,
              .probabilities = Probabilities::calibrated,
              .kernel = "",
              .scale = "none"},
    ModelKind{.name = "mlp",
              .make = network,
              .takes_sparse_rows = false,
              .takes_batches = true,
              .probabilities = Probabilities::uncalibrated,
              .has_class_weights = true},
    ModelKind{.name = "rfm",
              .make = feature_machine,
              .takes_sparse_rows = false,
              .probabilities = Probabilities::calibrated,
              .kernel = "laplacian-l1",
              .scale = "robust"},
    ModelKind{.name = "svc",
              .task = Task::classification,
              .make = seeded_model<SVC>,
              .probabilities = Probabilities::on_request,
              .has_class_weights = true},
    ModelKind{"svr", Task::regression, kernel_model<SVR>},
    ModelKind{.name = "nu-svc",
              .task = Task::classification,
              .make = seeded_model<NuSVC>,
              .probabilities = Probabilities::on_request,
              .has_class_weights = true},
    ModelKind{"nu-svr", Task::regression, kernel_model<NuSVR>},
    ModelKind{"one-class", Task::novelty_detection, kernel_model<OneClassSVM>},
    ModelKind{"ridge", Task::regression, kernel_model<KernelRidge>},
    ModelKind{.name = "nystroem", .make = nystroem, .takes_batches = true},
    ModelKind{.name = "gp",
              .task = Task::regression,
              .make = gaussian_process,
              .takes_sparse_rows = false},
    ModelKind{"kpca", Task::transformation, kernel_model<KernelPCA>}};

}  // namespace

std::span<const ModelKind> all_models() { return models; }

const ModelKind& model_named(std::string_view name) {
  for (const ModelKind& kind : models) {
    if (kind.name == name) return kind;
  }
  throw InvalidParameter("there is no model named ", name);
}

}  // namespace cli
