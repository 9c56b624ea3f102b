#pragma once
#include <kmlp/core/model_outputs.hpp>
#include <kmlp/detail/gram/solution.hpp>
#include <kmlp/extend/search_space.hpp>
#include <kmlp/svm/detail/voting.hpp>
#include <kmlp/svm/detail/warm_start.hpp>
#include <kmlp/svm/options.hpp>
#include <span>
#include <vector>

namespace kmlp::detail {

struct SvcFittedValues {
  Voting voting{};
  std::vector<FitReport> pair_reports{};

  /// Whether these values and `solution` are for the same classes.
  [[nodiscard]] bool belong_to(const DualSolution& solution) const;

  /// None of these is a parameter that the fit chose.
  static void fields(auto& /*self*/, auto&& /*visit*/) {}

  void save(const StateWriter& out) const;
  void load(const StateReader& in);
};

/// The trainer of `SVC` and `NuSVC`, as `extend::ExpansionModel` calls it.
template <class Scalar, class OptionsType>
struct SvcTrainer {
  using Options = OptionsType;
  using FittedValues = SvcFittedValues;
  using WarmStart = SvmWarmStart<Scalar>;

  static DualFit<FittedValues> train(const Options& options, const DualTask<Scalar>& task,
                                     WarmStart& warm_start);

  static void decide(const FittedValues& fitted_values, std::span<double> values, double* out) {
    *out = fitted_values.voting.label(values.data());
  }

  static bool scores_by_margin(const Options& options) { return !options.probabilities; }
  static ClassScorer class_scorer(const FittedValues& fitted_values) {
    return {fitted_values.voting.classes, fitted_values.voting.pairs()};
  }

  static bool accepts(const FittedValues& fitted_values, const DualSolution& solution) {
    return fitted_values.belong_to(solution);
  }

  static std::vector<extend::SearchAxis> search_axes(const extend::ProblemScale& scale);
};

/// The `predict_proba` of both classifiers.
template <class Scalar>
[[nodiscard]] RowMatrix<Scalar> class_probabilities(const auto& expansion, const Voting& voting,
                                                    const auto& samples, int threads) {
  voting.require_probabilities();
  RowMatrix<Scalar> result(samples.rows(), voting.count());
  expansion.evaluate(samples, threads, [&](Index row, double* values) {
    voting.probabilities(values, &result(row, 0));
  });
  return result;
}

/// Their `predict_proba_one`.
template <class Scalar>
void class_probabilities_of_one(const auto& expansion, const Voting& voting, const auto& x,
                                std::span<Scalar> probabilities) {
  voting.require_probabilities();
  check_room(std::ssize(probabilities), voting.count());
  SmallBuffer<double> buffer;
  double* values = buffer.reserve(expansion.outputs());
  expansion.evaluate_one(x, values);
  voting.probabilities(values, probabilities.data());
}

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/svm/detail/svc_trainer.ipp>
#endif
