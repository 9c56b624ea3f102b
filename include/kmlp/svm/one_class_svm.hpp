#pragma once
#include <kmlp/gram/cache.hpp>
#include <kmlp/gram/dual_model.hpp>
#include <kmlp/svm/machines.hpp>
#include <kmlp/svm/options.hpp>
#include <string_view>

namespace kmlp {

/// Novelty detection after Schoelkopf et al. (2001): a function that is positive on a small region
/// which holds all but a share nu of the training rows.
template <class Kernel, class Scalar = double>
class OneClassSVM
    : public detail::DualModel<OneClassSVM<Kernel, Scalar>, Kernel, Scalar, OneClassSVMOptions> {
  using Base = detail::DualModel<OneClassSVM, Kernel, Scalar, OneClassSVMOptions>;

 public:
  using typename Base::OneSample;
  using typename Base::Samples;
  static constexpr Task task = Task::novelty_detection;
  static constexpr std::string_view name = "OneClassSVM";

  using Base::Base;
  using Base::fit;
  using Base::predict;

  FitReport fit(const Samples& samples, const FitControl& control = {}) {
    return train(nullptr, samples, control);
  }

  /// As `fit`, but the solver starts from the coefficients that `start` has for the same rows.
  FitReport fit_from(const OneClassSVM& start, const Samples& samples,
                     const FitControl& control = {}) {
    return train(&start.solution(), samples, control);
  }

  /// +1 for a sample like the training data, -1 for a novelty.
  [[nodiscard]] ColumnVector<int> predict(const Samples& samples) const {
    ColumnVector<int> labels(samples.rows());
    this->expansion().evaluate(samples, this->options().threads,
                               [&](Index row, const double* value) { labels[row] = side(*value); });
    return labels;
  }

  [[nodiscard]] int predict_one(const OneSample& x) const { return side(this->value_of_one(x)); }

  /// One column, positive inside the region.
  [[nodiscard]] RowMatrix<Scalar> decision_function(const Samples& samples) const {
    return this->expansion().values(samples, this->options().threads);
  }

  /// c_i for each support vector.
  [[nodiscard]] ColumnVector<double> coefficients() const { return this->solution().coefficients; }
  [[nodiscard]] double intercept() const { return this->solution().intercepts[0]; }

 private:
  static int side(double value) { return value > 0 ? 1 : -1; }

  FitReport train(const detail::DualSolution* start, const Samples& samples,
                  const FitControl& control) {
    const detail::Monitor monitor(control);
    const OneClassSVMOptions& options = this->options();
    Kernel kernel = this->begin_fit(samples, control);
    const auto examples = detail::weighted_examples(samples.rows(), control.sample_weights, start);

    detail::ThreadTeam team(options.threads);
    const detail::KernelGram<Kernel, Scalar> gram(kernel, samples);
    const detail::MaybeCached<Scalar> cached(gram, options.cache_mb);
    detail::MachineTrainer<Scalar> trainer{cached.get(), detail::solver_settings(options), team,
                                           detail::observer_for(monitor)};
    // The function scales with the sum of the coefficients, and so must a tolerance for a small
    // one.
    trainer.settings.tolerance *= std::min(1.0, options.nu * detail::total_weight(examples));
    detail::Machine machine = trainer.one_class(examples, options.nu);
    machine.report.seconds = monitor.seconds();
    return this->end_fit(std::move(kernel), samples, detail::support_of(machine, examples),
                         machine.report);
  }
};

template <class Kernel>
OneClassSVM(Kernel, OneClassSVMOptions = {}) -> OneClassSVM<detail::KernelFor<Kernel>>;

}  // namespace kmlp
