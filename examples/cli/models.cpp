// The table of models. To add one, add a row to `models` below.
#include "models.hpp"

#include <algorithm>
#include <array>
#include <kmlp/kmlp.hpp>

#include "learner_of.hpp"
#include "parameters.hpp"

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
  if (has("threads")) values["threads"] = settings.threads;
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
  if (s.gives_period() && learns_column_map(parameters_of(model))) {
    throw InvalidParameter("--model ", s.model,
                           " learns a map of the columns here, and so cannot keep a --period; use "
                           "another model, such as gp or ridge");
  }
  return model;
}

/// Puts the scalers of the features and the target around `model`.
template <Model M>
TunablePtr scaled(const M& model, const Settings& s) {
  if (s.scale == "none" && !s.log_target) return LearnerOf<M>::make(model);
  const bool has_numbers = Regressor<M> || M::task == Task::correlation;
  const TargetScaling scaling = s.log_target  ? TargetScaling::logarithmic
                                : has_numbers ? TargetScaling::standard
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
  if constexpr (requires { options.seed; }) options.seed = s.seed;
  if constexpr (requires { options.class_weighting; }) {
    if (s.balanced) options.class_weighting = ClassWeighting::balanced;
  }
  return options;
}

/// `Kernel` is `KernelFormula`, or `AnyKernel` for a model that takes no formula.
template <class Kernel = KernelFormula>
FromData<Kernel> kernel_named(const std::string& name) {
  const KernelFormula formula = KernelFormula::parse(name);
  if constexpr (std::same_as<Kernel, KernelFormula>) {
    return from_data(formula);
  } else {
    if (formula.single() != nullptr) return from_data(*formula.single());
    throw InvalidParameter("the networks and rfm take one kernel on numbers, but not \"", name,
                           "\"");
  }
}

/// A model with one kernel, in the precision and with the seed that were asked for.
template <template <class, class> class M, class Kernel = KernelFormula>
TunablePtr kernel_model(const Settings& s, Task /*task*/) {
  const auto kernel = kernel_named<Kernel>(s.kernel);
  const auto options = seeded(typename M<Kernel, double>::Options{}, s);
  if (s.precision == "float") return configured(M<Kernel, float>(kernel, options), s);
  return configured(M<Kernel, double>(kernel, options), s);
}

/// The one of two such models that suits the task.
template <template <class, class> class Regression, template <class, class> class Classification,
          class Kernel = KernelFormula>
TunablePtr for_either_task(const Settings& s, Task task) {
  return task == Task::classification ? kernel_model<Classification, Kernel>(s, task)
                                      : kernel_model<Regression, Kernel>(s, task);
}

template <class Kernel, class Scalar>
using SameKernelCCA = KernelCCA<Kernel, Kernel, Scalar>;

TunablePtr quadratic_bayes(const Settings& s, Task /*task*/) {
  return configured(KernelQuadraticBayes(kernel_named(s.kernel)), s);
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
  return kernel_named<AnyKernel>(name);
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

/// A Gaussian process learns a factor on its kernel, and in regression a length for each feature.
/// A formula has factors of its own.
using KernelWithLengths = Scaled<PerFeature<AnyKernel>>;

/// Such a width holds for all features alike, so no lengths are learned beside it.
bool gives_width(const Settings& s) {
  return std::ranges::any_of(s.given_paths(), [](const std::string& path) {
    return path == "kernel.gamma" || path == "kernel.length" || path == "kernel.period";
  });
}

/// What the command line gives is not learned.
TunablePtr gaussian_process_regression(const Settings& s) {
  GaussianProcessOptions options{.seed = s.seed};
  options.fixed = s.given_paths();
  std::erase_if(options.fixed, [](const std::string& path) {
    return path != "noise" && !path.starts_with("kernel.");
  });
  const KernelFormula formula = KernelFormula::parse(s.kernel);
  if (formula.single() == nullptr)
    return configured(GaussianProcess(from_data(formula), options), s);
  const KernelWithLengths kernel(1, {*formula.single()});
  if (!gives_width(s)) return configured(GaussianProcess(from_data(kernel), options), s);
  options.fixed.emplace_back("lengths");
  options.learn = Learn::all;
  return configured(GaussianProcess(kernel, options), s);
}

TunablePtr gaussian_process(const Settings& s, Task task) {
  if (task == Task::regression) return gaussian_process_regression(s);
  const KernelFormula formula = KernelFormula::parse(s.kernel);
  if (formula.single() == nullptr)
    return configured(GaussianProcessClassifier(from_data(formula)), s);
  return configured(GaussianProcessClassifier(from_data(Scaled<AnyKernel>(1, *formula.single()))),
                    s);
}

TunablePtr sparse_gaussian_process(const Settings& s, Task /*task*/) {
  KernelFormula formula = KernelFormula::parse(s.kernel);
  // A formula has no lengths. Its factor is learned, and is there only if it starts other than
  // at 1.
  if (formula.single() != nullptr && gives_width(s))
    formula = KernelFormula::parse("2 * " + s.kernel);
  const SparseGaussianProcessOptions options{.seed = s.seed};
  if (formula.single() == nullptr)
    return configured(SparseGaussianProcess(from_data(formula), options), s);
  return configured(
      SparseGaussianProcess(from_data(KernelWithLengths(1, {*formula.single()})), options), s);
}

constexpr std::array models{
    ModelKind{.name = "auto",
              .make = automatic,
              .takes_sparse_rows = false,
              .probabilities = Probabilities::calibrated,
              .kernel = "",
              .scale = "none",
              .takes_several_targets = true},
    ModelKind{.name = "mlp",
              .make = network,
              .takes_sparse_rows = false,
              .takes_batches = true,
              .probabilities = Probabilities::uncalibrated,
              .has_class_weights = true,
              .takes_several_targets = true,
              .runs_epochs = true},
    ModelKind{.name = "adaline",
              .task = Task::regression,
              .make = kernel_model<KernelAdaline, AnyKernel>,
              .takes_sparse_rows = false,
              .takes_several_targets = true,
              .runs_epochs = true},
    ModelKind{.name = "perceptron",
              .task = Task::classification,
              .make = kernel_model<KernelPerceptron, AnyKernel>,
              .takes_sparse_rows = false,
              .runs_epochs = true},
    ModelKind{
        .name = "rfm",
        .make =
            for_either_task<RecursiveFeatureMachine, RecursiveFeatureMachineClassifier, AnyKernel>,
        .takes_sparse_rows = false,
        .probabilities = Probabilities::calibrated,
        .kernel = "laplacian-l1",
        .scale = "robust",
        .takes_several_targets = true},
    ModelKind{.name = "svc",
              .task = Task::classification,
              .make = kernel_model<SVC>,
              .probabilities = Probabilities::on_request,
              .has_class_weights = true},
    ModelKind{"svr", Task::regression, kernel_model<SVR>},
    ModelKind{.name = "nu-svc",
              .task = Task::classification,
              .make = kernel_model<NuSVC>,
              .probabilities = Probabilities::on_request,
              .has_class_weights = true},
    ModelKind{"nu-svr", Task::regression, kernel_model<NuSVR>},
    ModelKind{"one-class", Task::novelty_detection, kernel_model<OneClassSVM>},
    ModelKind{.name = "ridge",
              .make = for_either_task<KernelRidge, KernelRidgeClassifier>,
              .takes_several_targets = true,
              .regresses_on_numbers = true},
    ModelKind{.name = "nystroem",
              .make = for_either_task<NystroemRidge, NystroemRidgeClassifier>,
              .takes_batches = true,
              .takes_several_targets = true},
    ModelKind{.name = "rbf-network",
              .task = Task::regression,
              .make = kernel_model<RBFNetwork>,
              .takes_several_targets = true},
    ModelKind{.name = "gp",
              .make = gaussian_process,
              .takes_sparse_rows = false,
              .probabilities = Probabilities::calibrated,
              .regresses_on_numbers = true,
              .is_always_double = true},
    ModelKind{.name = "sparse-gp",
              .task = Task::regression,
              .make = sparse_gaussian_process,
              .takes_sparse_rows = false,
              .is_always_double = true},
    ModelKind{"fisher", Task::classification, kernel_model<KernelFisher>},
    ModelKind{.name = "neighbors",
              .task = Task::classification,
              .make = kernel_model<KernelNeighbors>,
              .probabilities = Probabilities::uncalibrated},
    ModelKind{.name = "quadratic-bayes",
              .task = Task::classification,
              .make = quadratic_bayes,
              .is_always_double = true},
    ModelKind{"kmeans", Task::clustering, kernel_model<KernelKMeans>},
    ModelKind{"kpca", Task::transformation, kernel_model<KernelPCA>},
    ModelKind{"sammon", Task::transformation, kernel_model<KernelSammon>},
    ModelKind{.name = "cca",
              .task = Task::correlation,
              .make = kernel_model<SameKernelCCA>,
              .takes_several_targets = true}};

}  // namespace

std::span<const ModelKind> all_models() { return models; }

const ModelKind& model_named(std::string_view name) {
  for (const ModelKind& kind : models) {
    if (kind.name == name) return kind;
  }
  throw InvalidParameter("there is no model named ", name);
}

}  // namespace cli
