#pragma once
#include <kmlp/kmlp.hpp>

#include "learner.hpp"

namespace cli {

template <kmlp::Model Model>
class LearnerOf final : public Learner {
 public:
  explicit LearnerOf(Model model) : model_(std::move(model)) {}

  [[nodiscard]] std::string fit(const Rows& rows, const kmlp::FitControl& control) const override {
    Model model = model_;
    if constexpr (requires { model.fit(*rows.batches); }) {
      if (rows.batches) return model.fit(*rows.batches, control), kmlp::to_bytes(model);
    }
    with_data(rows, [&](const auto& data) { model.fit(data, control); });
    return kmlp::to_bytes(model);
  }

  [[nodiscard]] kmlp::CrossValidation cross_validate(
      const Rows& rows, const kmlp::CrossValidationOptions& options,
      const kmlp::FitControl& control) const override {
    if constexpr (can_be_scored)
      return with_data(rows, [&](const auto& data) {
        return kmlp::cross_validate(model_, data, options, control);
      });
    return {};
  }

  [[nodiscard]] kmlp::SearchResult<std::string> tune(
      const Rows& rows, const kmlp::SearchOptions& options,
      const kmlp::FitControl& control) const override {
    if constexpr (can_be_scored) {
      const auto result = with_data(
          rows, [&](const auto& data) { return kmlp::tune(model_, data, options, control); });
      return {static_cast<const kmlp::SearchReport&>(result), kmlp::to_bytes(result.best)};
    }
    return {};
  }

 private:
  static constexpr bool can_be_scored = Model::task != kmlp::Task::transformation;

  static auto with_data(const Rows& rows, const auto& action) {
    if constexpr (std::convertible_to<kmlp::SparseRowMatrix<double>, typename Model::Samples>) {
      if (rows.sparse)
        return action(kmlp::SparseDataset{*rows.sparse, rows.table.targets, {}, rows.table.schema});
    }
    return action(rows.table);
  }

  Model model_;
};

/// The values of the command line, each of which the model must have a use for.
inline kmlp::Parameters parameters_for(const std::vector<kmlp::Parameter>& known,
                                       const Settings& settings) {
  const auto has = [&](const std::string& path) {
    return std::any_of(known.begin(), known.end(),
                       [&](const kmlp::Parameter& p) { return p.path == path; });
  };
  kmlp::Parameters values = settings.parameters;
  values["threads"] = settings.threads;
  // A network has probabilities unasked, but for the paper's.
  if (settings.probabilities && (settings.model != "mlp" || settings.paper))
    values["probabilities"] = 1;
  for (const char* harmless :
       {"tolerance", "cache_mb"}) {  // a direct solve is exact, and keeps no cache
    if (!has(harmless)) values.erase(harmless);
  }
  for (const auto& [path, value] : values) {
    if (has(path)) continue;
    throw kmlp::InvalidParameter(
        path == "intercept" ? "--no-" : "--", flag_of(path), " does not apply to ",
        path.starts_with("kernel.") ? "--kernel " + settings.kernel : "--model " + settings.model);
  }
  return values;
}

template <kmlp::Model Model>
std::unique_ptr<Learner> configured(Model model, const Settings& settings) {
  model = with_parameters(model, parameters_for(parameters_of(model), settings));
  model.options().validate();
  if (settings.scale == "none") return std::make_unique<LearnerOf<Model>>(model);
  const kmlp::Pipeline pipeline(
      settings.scale == "minmax" ? kmlp::AnyScaler(kmlp::MinMaxScaler{}) : kmlp::AnyScaler(), model,
      {kmlp::Regressor<Model> ? kmlp::TargetScaling::standard : kmlp::TargetScaling::none});
  return std::make_unique<LearnerOf<std::remove_const_t<decltype(pipeline)>>>(pipeline);
}

/// What the command line gives is not learned. A given width holds for all features alike.
template <class Kernel>
std::unique_ptr<Learner> gaussian_process(const Settings& s) {
  const Kernel kernel(1, {kmlp::AnyKernel::named(s.kernel)});
  kmlp::GaussianProcessOptions options{.seed = s.seed};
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
    return configured(kmlp::GaussianProcess<Kernel>(kmlp::from_data(kernel), options), s);
  options.fixed.emplace_back("lengths");
  options.learn = kmlp::Learn::all;
  return configured(kmlp::GaussianProcess<Kernel>(kernel, options), s);
}

template <class Scalar>
std::unique_ptr<Learner> make_learner(const Settings& s, kmlp::Task task) {
  using namespace kmlp;
  using K = AnyKernel;
  const auto kernel = from_data(K::named(s.kernel));
  if (s.model == "svc") return configured(SVC<K, Scalar>(kernel, {.seed = s.seed}), s);
  if (s.model == "nu-svc") return configured(NuSVC<K, Scalar>(kernel, {.seed = s.seed}), s);
  if (s.model == "svr") return configured(SVR<K, Scalar>(kernel), s);
  if (s.model == "nu-svr") return configured(NuSVR<K, Scalar>(kernel), s);
  if (s.model == "one-class") return configured(OneClassSVM<K, Scalar>(kernel), s);
  if (s.model == "ridge") return configured(KernelRidge<K, Scalar>(kernel), s);
  if (s.model == "nystroem") {
    return task == Task::classification
               ? configured(NystroemRidgeClassifier<K, Scalar>(kernel, {.seed = s.seed}), s)
               : configured(NystroemRidge<K, Scalar>(kernel, {.seed = s.seed}), s);
  }
  if (s.model == "kpca") return configured(KernelPCA<K, Scalar>(kernel), s);
  if constexpr (std::same_as<Scalar, double>) {
    if (s.model == "gp") return gaussian_process<Scaled<PerFeature<K>>>(s);
  }

  const auto hidden = from_data(K::named(s.hidden_kernel.empty() ? "linear" : s.hidden_kernel));
  KernelMLPOptions options = s.paper ? KernelMLPOptions::paper() : KernelMLPOptions{};
  options.seed = s.seed;
  if (task == Task::classification)
    return configured(KernelMLPClassifier<K, K, Scalar>(kernel, hidden, options), s);
  if (s.paper) {  // its logistic output could not reach the targets
    options.output_activation = Activation::identity;
    options.learning_rate.reset();
  }
  return configured(KernelMLP<K, K, Scalar>(kernel, hidden, options), s);
}

}  // namespace cli
