#pragma once
#include <cmath>
#include <cstdint>
#include <kmlp/gram/parameter_gradient.hpp>
#include <kmlp/linalg/minimize.hpp>
#include <kmlp/regression/posterior.hpp>
#include <optional>
#include <string>
#include <vector>

namespace kmlp {

/// Which hyperparameters a Gaussian process learns.
enum class Learn {
  unset,  ///< Those left to the data: of a kernel that was not passed, or passed `from_data`, and
          ///< an unset noise.
  all,    ///< Given values are where learning starts.
};

struct GaussianProcessOptions {
  std::optional<double> noise{};  ///< The variance of an observation's error.
  Learn learn = Learn::unset;
  std::vector<std::string>
      fixed{};       ///< Parameters that are never learned, such as "period" or "lengths".
  int restarts = 0;  ///< Further searches, from random starts. The best wins.
  /// Learning has converged when no derivative of the log likelihood by the logarithm of a
  /// parameter exceeds this, or when a step gains less than a thousandth of it.
  double tolerance = 1e-3;
  Index max_iterations = 500;  ///< Of each search.
  std::uint64_t seed = 0;
  int threads = 0;  ///< 0 means all cores.

  void validate() const {
    if (noise) require_at_least("noise", *noise, 0);
    require_at_least("restarts", restarts, 0);
    require_positive("tolerance", tolerance);
    require_at_least("max_iterations", static_cast<double>(max_iterations), 0);
    require_at_least("threads", threads, 0);
  }

  static void fields(auto& self, auto&& visit) {
    visit("noise", self.noise);
    visit("learn", self.learn);
    visit("fixed", self.fixed);
    visit("restarts", self.restarts);
    visit("tolerance", self.tolerance);
    visit("max_iterations", self.max_iterations);
    visit("seed", self.seed);
    visit("threads", self.threads);
  }
};

namespace detail {

/// The derivatives of the log likelihood by the kernel's real parameters, and last by the noise.
template <class Kernel>
[[nodiscard]] std::vector<double> likelihood_gradient(const Kernel& kernel, const auto& samples,
                                                      const Observations& data,
                                                      const Posterior<double>& posterior,
                                                      ThreadTeam& team) {
  const Cholesky<double> weights = posterior.likelihood_weights(team);
  std::vector<double> gradient = parameter_gradient(kernel, samples, weights, team);
  gradient.push_back(0);
  for (Index i = 0; i < data.size(); ++i) gradient.back() += weights(i, i) / data.weights[i];
  return gradient;
}

/// Maximises the log likelihood over the logarithms of some positive parameters, and leaves them at
/// the best point found.
class EvidenceSearch {
 public:
  /// The log likelihood at the present values, and its derivative by each of them.
  using Evaluate = std::function<double(std::vector<double>& gradient)>;
  struct Free {
    double* value;
    Index position;    ///< In the gradient.
    double floor = 0;  ///< The value is floor + exp(x).
  };

  EvidenceSearch(std::vector<Free> free, Evaluate evaluate)
      : free_(std::move(free)), evaluate_(std::move(evaluate)), start_(std::ssize(free_)) {
    for (Index i = 0; i < start_.size(); ++i)
      start_[i] = std::log(*free_[i].value - free_[i].floor);
  }

  [[nodiscard]] FitReport run(const GaussianProcessOptions& options, const Monitor& monitor) {
    Minimizer minimizer([this](Probe& probe) { measure(probe); },
                        {options.tolerance, options.max_iterations, 3, options.tolerance / 1000});
    Random random{options.seed};
    Minimum best{{start_}};
    Index iterations = 0;
    for (int run = 0; run <= options.restarts; ++run) {
      ColumnVector<double> from = start_;
      for (double& x : from) x += run == 0 ? 0 : 1.5 * random.normal();
      const Minimum found = minimizer.run(from, [&](const Minimum& now) {
        const double share = 1 - std::pow(0.95, now.iterations);
        monitor.report(iterations + now.iterations, now.point.value,
                       (run + share) / (options.restarts + 1.0));
        return monitor.interruption();
      });
      iterations += found.iterations;
      if (run == 0 || found.point.value < best.point.value) best = found;
      if (found.status < FitStatus::time_limit) continue;
      best.status = found.status;
      break;
    }
    move_to(best.point.x);
    return {.status = best.status, .iterations = iterations};
  }

 private:
  void move_to(const ColumnVector<double>& x) const {
    for (Index i = 0; i < x.size(); ++i) *free_[i].value = free_[i].floor + std::exp(x[i]);
  }

  void measure(Probe& probe) const {
    if ((probe.x - start_).cwiseAbs().maxCoeff() > 60) return;
    move_to(probe.x);
    std::vector<double> gradient;
    try {
      probe.value = -evaluate_(gradient);
    } catch (const NumericalError&) {  // an overflow, from which the search backs away
      return;
    }
    if (!std::isfinite(probe.value)) return;
    probe.gradient = probe.x.array().exp();
    for (Index i = 0; i < probe.x.size(); ++i) probe.gradient[i] *= -gradient[free_[i].position];
  }

  std::vector<Free> free_;
  Evaluate evaluate_;
  ColumnVector<double> start_;
};

/// Gives a length of 1 to each feature that has none.
void fill_lengths(auto& owner, Index features) {
  using T = std::remove_cvref_t<decltype(owner)>;
  if constexpr (requires { owner.lengths.resize(1, 1.0); }) {
    if (owner.lengths.empty()) owner.lengths.resize(features, 1.0);
  }
  if constexpr (HasParameters<T>)
    Access::parameters(owner, [&](std::string_view, auto& part) { fill_lengths(part, features); });
}

/// Multiplies `factors` alike, so that the kernel's `size()` is about `wanted`. In a product, each
/// counts toward the power with which the size follows them.
inline void start_at_size(const std::vector<double*>& factors, double wanted,
                          const std::function<double()>& size) {
  if (factors.empty()) return;
  const double before = size();
  for (double* factor : factors) *factor *= 2;
  const double ratio = std::pow(wanted / before, 1 / std::max(1.0, std::log2(size() / before)));
  for (double* factor : factors) *factor *= (std::isnormal(ratio) ? ratio : 1) / 2;
}

/// Learns what `options` and `setting` leave open, in `kernel` and `data.noise`.
template <class Kernel>
[[nodiscard]] FitReport learn_hyperparameters(const KernelSetting<Kernel>& setting,
                                              const GaussianProcessOptions& options,
                                              const auto& samples, Kernel& kernel,
                                              Observations& data, ThreadTeam& team,
                                              const Monitor& monitor) {
  const bool all = options.learn == Learn::all;
  if constexpr (OnFeatures<Kernel>) {
    if (all) fill_lengths(kernel, samples.cols());
  }
  std::vector<Parameter> known{{"noise"}};
  for (const auto& [path, value] : values_within(kernel, "kernel")) {
    known.push_back({path});
    if (path.ends_with(".lengths.0")) known.push_back({path.substr(0, path.size() - 2)});
  }
  std::vector<std::string> fixed;
  fixed.reserve(options.fixed.size());
  for (const std::string& name : options.fixed) fixed.push_back(find_parameter(known, name).path);
  const auto is_fixed = [&](const std::string& path) {
    return position_of(fixed, path) >= 0 ||
           position_of(fixed, path.substr(0, path.rfind('.'))) >= 0;
  };

  const ColumnSummary y = summarize_columns<double>(data.targets)[0];
  const double variance = y.is_constant() ? data.power() : y.deviation * y.deviation;
  data.noise = options.noise.value_or(variance / 10);

  std::vector<EvidenceSearch::Free> free;
  std::vector<double*> factors;
  Index position = 0;
  for_each_real(kernel, [&](const std::string& path, double& value) {
    if ((all || setting.leaves_open(path)) && value > 0 && !is_fixed("kernel." + path)) {
      if (setting.leaves_open(path) && ("." + path).ends_with(".factor")) factors.push_back(&value);
      free.push_back({&value, position});
    }
    ++position;
  });
  start_at_size(factors, data.power(), [&] {
    double sum = 0;
    for (Index i = 0; i < data.size(); ++i)
      sum += std::abs(Landmarks<Kernel, double>::diagonal(kernel, samples, i));
    return sum / static_cast<double>(data.size());
  });
  const bool learns_noise = (all || !options.noise) && data.noise > 0 && !is_fixed("noise");
  if (learns_noise)
    free.push_back({&data.noise, position, std::min(1e-6 * variance, data.noise / 2)});
  if (free.empty()) return {};

  // The search needs a start at which the likelihood exists.
  static_cast<void>(Posterior<double>::with_jitter(KernelGram<Kernel, double>(kernel, samples),
                                                   data, team, [] {}));
  if (learns_noise) data.noise += std::exchange(data.jitter, 0);
  require_kernel_matrix(data.size(), 2 * sizeof(double));
  const FitReport report =
      EvidenceSearch(free, [&](std::vector<double>& gradient) {
        const auto posterior =
            Posterior<double>::of(KernelGram<Kernel, double>(kernel, samples), data, team, [] {});
        if (!posterior) return -std::numeric_limits<double>::infinity();
        gradient = likelihood_gradient(kernel, samples, data, *posterior, team);
        return posterior->log_likelihood;
      }).run(options, monitor);
  data.jitter = 0;
  return report;
}

}  // namespace detail
}  // namespace kmlp
