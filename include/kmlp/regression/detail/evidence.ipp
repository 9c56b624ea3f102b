#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/detail/gram/kernel_gram.hpp>
#include <kmlp/detail/gram/matrix.hpp>
#include <kmlp/detail/util/random.hpp>
#include <kmlp/detail/util/statistics.hpp>
#include <kmlp/regression/detail/evidence.hpp>
#include <kmlp/regression/detail/evidence_search.hpp>
#include <kmlp/regression/detail/evidence_starts.hpp>
#include <kmlp/regression/gaussian_process.hpp>
#include <string>
#include <vector>

namespace kmlp::detail {

/// The derivatives of the log likelihood by the kernel's real parameters, and last by the noise.
template <class T>
[[nodiscard]] std::vector<T> likelihood_gradient(AdjustableKernel& kernel,
                                                 const AnySamples<T>& samples,
                                                 const Posterior<T>& posterior, ThreadTeam& team,
                                                 FunctionRef<void()> check) {
  const SymmetricMatrix<T> w = posterior.likelihood_weights(team, check);
  std::vector<T> gradient = parameter_gradient(kernel, samples, w, team, check);
  // dA / d(noise) = diag(1 / weights)
  T by_noise = 0;
  for (Index i = 0; i < w.size(); ++i) by_noise += w(i, i) / posterior.data().weights[i];
  gradient.push_back(by_noise);
  return gradient;
}

/// Decides which hyperparameters are learned, and where they start.
template <class T>
class LearningPlan {
 public:
  LearningPlan(const GaussianProcessOptions& options, AdjustableKernel& kernel,
               typename Evidence<T>::LeavesOpen leaves_open, const AnySamples<T>& samples,
               Observations& data)
      : fixed_(full_paths(options.fixed, kernel.parameters())) {
    const bool learns_all = options.learn == Learn::all;
    std::vector<double*> factors;
    Index position = 0;
    for (const ParameterRef& parameter : kernel.parameters()) {
      if (!parameter.is_real) continue;
      const std::string& path = parameter.path;
      const bool is_open = leaves_open(path);
      if ((learns_all || is_open) && parameter.real() > 0 && !is_fixed("kernel." + path)) {
        learned_.push_back({&parameter.real(), position, 0, "." + path, is_open});
        if (is_open && ("." + path).ends_with(".factor")) factors.push_back(&parameter.real());
      }
      ++position;
    }
    if (!learns_all) choose_prior(samples.rows());
    const T mean_square = Posterior<T>::mean_square(data);
    scale_factors(factors, kernel, samples, mean_square);

    // These two are shares of the targets' variance. Without the floor, targets that have no noise
    // would make A singular.
    constexpr T noise_divisor = 10;
    constexpr T noise_floor = 1e-6;
    const ColumnSummary y = summarize_columns<T>(data.targets)[0];
    const T variance = y.is_constant() ? mean_square : y.deviation * y.deviation;
    data.noise = options.noise.value_or(variance / noise_divisor);
    learns_noise_ = (learns_all || !options.noise) && data.noise > 0 && !is_fixed("noise");
    if (learns_noise_)
      learned_.push_back({&data.noise, position, std::min(noise_floor * variance, data.noise / 2)});
  }

  [[nodiscard]] const std::vector<Hyperparameter>& learned() const { return learned_; }
  [[nodiscard]] bool learns_noise() const { return learns_noise_; }

 private:
  /// With fewer than ten rows for each length, the plain maximum fits the lengths to the noise.
  void choose_prior(Index rows) {
    constexpr Index rows_per_length = 10;
    constexpr Index fewest_lengths = 4;  // Fewer have no common value to be drawn to.
    const auto is_length = [](const Hyperparameter& parameter) {
      return parameter.path.find(".lengths.") != std::string::npos;
    };
    const Index lengths = std::count_if(learned_.begin(), learned_.end(), is_length);
    if (lengths < fewest_lengths || rows >= rows_per_length * lengths) return;
    for (Hyperparameter& parameter : learned_) parameter.has_prior = is_length(parameter);
  }

  /// A name may be any unique end of a path, and "lengths" stands for all lengths.
  [[nodiscard]] static std::vector<std::string> full_paths(const std::vector<std::string>& names,
                                                           const ParameterList& kernel) {
    std::vector<Parameter> known{{"noise"}};
    for (const auto& [path_in_kernel, value] : kernel.values()) {
      const std::string path = join_path("kernel", path_in_kernel);
      known.push_back({path});
      if (path.ends_with(".lengths.0")) known.push_back({parent_of(path)});
    }
    std::vector<std::string> paths;
    paths.reserve(names.size());
    for (const std::string& name : names) paths.push_back(find_parameter(known, name).path);
    return paths;
  }

  [[nodiscard]] static std::string parent_of(const std::string& path) {
    return path.substr(0, path.rfind('.'));
  }

  [[nodiscard]] bool is_fixed(const std::string& path) const {
    return position_of(fixed_, path) >= 0 || position_of(fixed_, parent_of(path)) >= 0;
  }

  /// Multiplies the `factors` of `Scaled` kernels alike, so that the mean prior variance is about
  /// `wanted`.
  static void scale_factors(const std::vector<double*>& factors, const AdjustableKernel& kernel,
                            const AnySamples<T>& samples, T wanted) {
    if (factors.empty()) return;
    const auto prior_variance = [&] {
      return EvidenceStarts<T>::mean_prior_variance(kernel, samples);
    };
    // In a product of kernels the variance follows a power of the factors. Doubling them shows it.
    const T before = prior_variance();
    for (double* factor : factors) *factor *= 2;
    const T power = std::max<T>(1, std::log2(prior_variance() / before));
    const T ratio = std::pow(wanted / before, 1 / power);
    for (double* factor : factors) *factor *= (is_finite(ratio) && ratio > 0 ? ratio : 1) / 2;
  }

  std::vector<std::string> fixed_;
  std::vector<Hyperparameter> learned_;
  bool learns_noise_ = false;
};

/// The first run, those from shorter lengths for as long as they help, and the random restarts.
template <class T>
void run_searches(const GaussianProcessOptions& options, const EvidenceStarts<T>& starts,
                  EvidenceSearch<T>& search) {
  constexpr int most_shorter_starts = 2;
  constexpr Index patience = 15;     // The steps in which a shorter start must take the lead.
  constexpr T least_gain = 1;        // In the log likelihood, for a new optimum.
  constexpr T restart_spread = 1.5;  // The standard deviation of x around its start.
  const auto run = [&](const ColumnVector<T>& x, Index steps_to_lead) {
    search.run(x, options.tolerance, options.max_iterations, steps_to_lead);
  };
  if (options.max_iterations == 0) return run(search.start(), 1);

  const ColumnVector<T> first = starts.with_periods();
  run(first, options.max_iterations);
  for (int i = 0; i < most_shorter_starts; ++i) {
    const T before = search.best_posterior().log_likelihood();
    if (const auto x = starts.shorter(first)) run(*x, patience);
    if (search.best_posterior().log_likelihood() < before + least_gain) break;
  }

  Random random{options.seed};
  for (int i = 0; i < options.restarts; ++i) {
    ColumnVector<T> x = search.start();
    for (Index j = 0; j + 1 < x.size(); ++j) x[j] += restart_spread * random.normal();
    run(x, options.max_iterations);
  }
}

template <class T>
auto Evidence<T>::maximize(const GaussianProcessOptions& options, AdjustableKernel& kernel,
                           LeavesOpen leaves_open, const AnySamples<T>& samples, Observations data,
                           const Monitor& monitor) -> Optimum {
  const Heartbeat check(monitor, "the Gaussian process");
  check.report(0, 0, 0);
  const LearningPlan<T> plan(options, kernel, leaves_open, samples, data);
  if (!plan.learned().empty()) require_kernel_matrix(data.size(), 2.5 * sizeof(T));

  // So few rows are conditioned on in a moment, so even an interrupted fit gives a model.
  constexpr Index few_rows = 500;
  const auto condition_with_jitter = [&] {
    return Posterior<T>::with_jitter(kernel.snapshot(), samples, data, options.threads, [&] {
      if (plan.learned().empty() || data.size() > few_rows) check();
    });
  };
  Posterior<T> first = condition_with_jitter();
  if (plan.learned().empty()) return {{}, std::move(first)};

  // The search needs a start at which the likelihood exists.
  (plan.learns_noise() ? data.noise : data.jitter) += first.data().jitter;
  ThreadTeam team(options.threads);
  const auto condition = [&] {
    return Posterior<T>::of(KernelGram<T>(kernel.snapshot(), samples), data, team, check);
  };
  const auto differentiate = [&](const Posterior<T>& posterior) {
    return likelihood_gradient(kernel, samples, posterior, team, check);
  };
  EvidenceSearch<T> search(plan.learned(), std::move(first), condition, differentiate, check);
  std::optional<FitStatus> stop;
  try {
    run_searches(options, {plan.learned(), search, kernel, samples, data, team, check}, search);
  } catch (const Interrupted&) {
    stop = monitor.interruption();
    if (!stop) throw;  // It came from the caller's own code.
  }
  search.move_to(search.best_x());
  const FitReport report{stop.value_or(search.report().status), search.report().iterations};

  // The best posterior serves as it is, unless the best point needs another jitter than the start.
  const Posterior<T>& best = search.best_posterior();
  if ((stop || best.data().jitter == 0) && best.is_accurate()) return {report, best};
  data.jitter = 0;
  return {report, condition_with_jitter()};
}

template <class T>
Parameters Evidence<T>::log_gradient(AdjustableKernel& kernel, const AnySamples<T>& samples,
                                     const Posterior<T>& posterior, int threads) {
  ThreadTeam team(threads);
  const std::vector<T> gradient = likelihood_gradient(kernel, samples, posterior, team, NoCheck{});
  // d/d(log theta) = theta d/d(theta)
  Parameters result;
  result["noise"] = gradient.back() * posterior.data().noise;
  Index position = 0;
  for (const ParameterRef& parameter : kernel.parameters()) {
    if (parameter.is_real)
      result["kernel." + parameter.path] += gradient[position++] * parameter.real();
  }
  return result;
}

}  // namespace kmlp::detail
