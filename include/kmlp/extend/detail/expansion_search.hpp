#pragma once
#include <kmlp/detail/gram/fold_task.hpp>
#include <kmlp/detail/gram/kernel_adapter.hpp>
#include <kmlp/detail/model/regularization_path.hpp>
#include <kmlp/extend/search_space.hpp>
#include <kmlp/kernels/setting.hpp>
#include <span>
#include <utility>
#include <vector>

namespace kmlp::detail {

/// What a search needs of an `ExpansionModel` M, whose trainer is `Algorithm`.
template <class M, class Algorithm>
struct ExpansionSearch {
  using Scalar = typename M::Scalar;

  /// The widths that suit the data, and the trainer's own axes.
  template <class Kernel>
  [[nodiscard]] static extend::SearchSpace space(const extend::KernelSetting<Kernel>& setting,
                                                 const SamplesFor<Kernel, Scalar>& samples,
                                                 [[maybe_unused]] const MatrixView<double>& targets,
                                                 const SampleWeights& weights) {
    const Kernel kernel = resolve_on<Kernel>(from_data(setting.given()), samples, weights);
    extend::SearchSpace space{extend::kernel_axes(values_within(kernel, "kernel"))};
    if constexpr (requires { Algorithm::search_axes(extend::ProblemScale{}); }) {
      const auto block_kernel = make_block_kernel<Scalar>(kernel);
      const AnySamples<Scalar> x(samples);
      extend::ProblemScale scale{mean_diagonal<Scalar>(*block_kernel, x)};
      ColumnSummary y = summarize_columns(targets, weights)[0];
      if constexpr (requires {
                      Algorithm::summarize_for_search(block_kernel, x, targets, weights);
                    }) {
        x.check_for_training(sample_kind<Kernel>);
        y = Algorithm::summarize_for_search(block_kernel, x, targets, weights);
      }
      if (M::task == Task::regression && !y.is_constant()) scale.target_deviation = y.deviation;
      for (const extend::SearchAxis& axis : Algorithm::search_axes(scale))
        space.axes.push_back(axis);
    }
    return space;
  }

  /// Fits models that have the same kernel on one fold, each from the one before.
  template <class Kernel>
  static void fit_path(const std::vector<M>& models, const extend::KernelSetting<Kernel>& setting,
                       const SamplesFor<Kernel, Scalar>& samples, const MatrixView<double>& targets,
                       const RegularizationPath& path) {
    constexpr bool scores_classes =
        requires(const typename Algorithm::FittedValues& v) { Algorithm::class_scorer(v); };
    const OutputChoice& choice = path.choice;
    if constexpr (M::task != Task::regression ||
                  requires(const M& model) { model.predict_std(samples); }) {
      // The shared kernel matrix gives only the values of the expansion.
      bool has_scores = false;
      if constexpr (scores_classes) has_scores = Algorithm::scores_by_margin(models[0].options());
      if (choice.probabilities || choice.standard_deviations ||
          (choice.class_scores && !has_scores)) {
        return path.run_separately(std::ssize(models), [&](Index i, const FitControl& control) {
          return run_fold(models[i], samples, targets, path.fold, control, path.choice);
        });
      }
    }
    const AnySamples<Scalar> x(samples);
    x.check_for_training(sample_kind<Kernel>);
    const SampleWeights weights = path.weights.only(path.fold.train, x.rows());
    weights.validate(x.rows());
    const FoldTask<Scalar> fold(make_block_kernel<Scalar>(resolve_on(setting, samples, weights)),
                                setting.depends_on_data(), x, targets, weights, path,
                                std::ssize(models), models[0].options().threads);
    typename Algorithm::WarmStart warm_start;
    for (Index i = 0; i < std::ssize(models); ++i) {
      path.attempt(i, [&] {
        models[i].options().validate();
        const auto fit = Algorithm::train(models[i].options(), fold.task(), warm_start);
        const auto decide = [&](std::span<double> values, double* prediction) {
          Algorithm::decide(fit.fitted_values, values, prediction);
        };
        ModelOutputs outputs{fold.predict(fit.solution, decide)};
        if constexpr (scores_classes) {
          if (choice.class_scores)
            fold.score_classes(fit.solution, Algorithm::class_scorer(fit.fitted_values), outputs);
        }
        path.take(i, fit.report, std::move(outputs));
      });
    }
  }
};

}  // namespace kmlp::detail
