#pragma once
#include <kmlp/gram/cache.hpp>
#include <kmlp/gram/dual_model.hpp>
#include <kmlp/svm/machines.hpp>
#include <kmlp/svm/noise.hpp>
#include <kmlp/svm/options.hpp>
#include <string_view>

namespace kmlp {
namespace detail {

/// What `SVR` and `NuSVR` share.
template <class Derived, class Kernel, class Scalar, class Options>
class SupportRegression : public DualModel<Derived, Kernel, Scalar, Options> {
  using Base = DualModel<Derived, Kernel, Scalar, Options>;

 public:
  using typename Base::OneSample;
  using typename Base::Samples;
  static constexpr Task task = Task::regression;

  using Base::Base;
  using Base::fit;
  using Base::predict;

  FitReport fit(const Samples& samples, const VectorView<double>& targets,
                const FitControl& control = {}) {
    return train(nullptr, samples, targets, control);
  }

  /// As `fit`, but the solver starts from the coefficients that `start` has for the same rows.
  FitReport fit_from(const Derived& start, const Samples& samples,
                     const VectorView<double>& targets, const FitControl& control = {}) {
    return train(&start.solution(), samples, targets, control);
  }

  [[nodiscard]] ColumnVector<Scalar> predict(const Samples& samples) const {
    return this->expansion().template values<ColumnVector<Scalar>>(samples,
                                                                   this->options().threads);
  }

  [[nodiscard]] Scalar predict_one(const OneSample& x) const {
    return static_cast<Scalar>(this->value_of_one(x));
  }

  /// c_i for each support vector.
  [[nodiscard]] ColumnVector<double> coefficients() const { return this->solution().coefficients; }
  [[nodiscard]] double intercept() const { return this->solution().intercepts[0]; }

  /// The values that the fit used, whether given or chosen.
  [[nodiscard]] double c() const { return this->require_fitted(), c_; }
  [[nodiscard]] double epsilon() const { return this->require_fitted(), epsilon_; }

 private:
  FitReport train(const DualSolution* start, const Samples& samples,
                  const VectorView<double>& targets, const FitControl& control) {
    const Monitor monitor(control);
    const Options& options = this->options();
    Kernel kernel = this->begin_fit(samples, control);
    check_targets(targets, samples.rows());

    const ColumnSummary y = summarize_columns(targets, control.sample_weights)[0];
    std::vector<Example> examples =
        weighted_examples(samples.rows(), control.sample_weights, start);
    for (Example& example : examples) example.target = targets[example.row] - y.mean;
    const double c = options.c.value_or(y.is_constant() ? 1 : 3 * y.deviation);

    ThreadTeam team(options.threads);
    const KernelGram<Kernel, Scalar> gram(kernel, samples);
    const MaybeCached<Scalar> cached(gram, options.cache_mb);
    MachineTrainer<Scalar> trainer{cached.get(), solver_settings(options), team,
                                   observer_for(monitor)};
    // The tolerance is in the units of y, and must not swallow targets that vary little.
    if (!y.is_constant()) trainer.settings.tolerance *= std::min(1.0, y.deviation);

    Machine machine;
    if constexpr (std::same_as<Options, NuSVROptions>) {
      machine = trainer.nu_regression(examples, c, options.nu);
    } else {
      machine = trainer.regression(
          examples, c,
          options.epsilon ? *options.epsilon : choose_epsilon(examples, samples, gram, team));
    }
    machine.intercept += y.mean;
    machine.report.seconds = monitor.seconds();
    this->end_fit(std::move(kernel), samples, support_of(machine, examples), machine.report);
    c_ = c;
    epsilon_ = machine.epsilon;
    return machine.report;
  }

  /// Neighbours are nearest in the features or, where there are none, by the kernel.
  static double choose_epsilon(std::span<const Example> examples,
                               [[maybe_unused]] const Samples& samples,
                               [[maybe_unused]] const GramSource<Scalar>& gram, ThreadTeam& team) {
    if constexpr (OnFeatures<Kernel>) {
      const HalfSquaredDistance distance;
      return epsilon_from_noise<Scalar>(
          examples, KernelGram<HalfSquaredDistance, Scalar>(distance, samples), team);
    } else {
      return epsilon_from_noise(examples, gram, team);
    }
  }

  double c_ = 0;
  double epsilon_ = 0;
};

}  // namespace detail

/// Support vector regression: the flattest function that keeps the targets within a tube of
/// half-width epsilon, at a cost of C for each unit by which one leaves it.
template <class Kernel, class Scalar = double>
class SVR : public detail::SupportRegression<SVR<Kernel, Scalar>, Kernel, Scalar, SVROptions> {
 public:
  static constexpr std::string_view name = "SVR";
  using detail::SupportRegression<SVR, Kernel, Scalar, SVROptions>::SupportRegression;
};

/// Support vector regression that finds the tube's width from nu, the share of rows left outside.
template <class Kernel, class Scalar = double>
class NuSVR
    : public detail::SupportRegression<NuSVR<Kernel, Scalar>, Kernel, Scalar, NuSVROptions> {
 public:
  static constexpr std::string_view name = "NuSVR";
  using detail::SupportRegression<NuSVR, Kernel, Scalar, NuSVROptions>::SupportRegression;
};

template <class Kernel>
SVR(Kernel, SVROptions = {}) -> SVR<detail::KernelFor<Kernel>>;
template <class Kernel>
NuSVR(Kernel, NuSVROptions = {}) -> NuSVR<detail::KernelFor<Kernel>>;

}  // namespace kmlp
