#pragma once
#include <kmlp/detail/util/threads.hpp>
#include <kmlp/extend/detail/search_defaults.hpp>
#include <kmlp/selection/detail/fingerprint.hpp>
#include <kmlp/selection/detail/search.hpp>
#include <utility>
#include <vector>

/// The part of `tune` that depends on the type of the model. It hands `run_search` two callbacks.
namespace kmlp::detail {

/// Fits `blank` with each of the `settings` on the path's fold.
template <Model M>
void fit_settings(const M& blank, const std::vector<Parameters>& settings,
                  const typename M::Samples& samples, const MatrixView<double>& targets,
                  const RegularizationPath& path) {
  if constexpr (SharesWork<M>) {
    if (!names_rows(blank)) {
      std::vector<M> models(settings.size(), blank);
      for (std::size_t i = 0; i < models.size(); ++i)
        assign_parameters(ParameterList(models[i]), settings[i]);
      fit_path(models, samples, targets, path);
      return;
    }
  }
  if constexpr (!SharesWork<M> || can_name_rows<M>()) {
    path.run_separately(std::ssize(settings), [&](Index i, const FitControl& control) {
      return run_fold(with_parameters(blank, settings[i]), samples, targets, path.fold, control,
                      path.choice);
    });
  }
}

/// `refit(winner)` fits the winner on all rows.
template <Model M>
[[nodiscard]] SearchResult<M> search_and_refit(const Ranks& ranks, const M& model,
                                               const typename M::Samples& samples,
                                               const MatrixView<double>& targets,
                                               const SearchOptions& options,
                                               const FitControl& control,
                                               FunctionRef<void(M&)> refit) {
  const Monitor monitor(control);
  const ThreadLimit thread_limit(options.threads);
  const SampleWeights& weights = control.sample_weights;
  check_training_samples(view_of(samples));
  check_targets(targets, samples.rows());
  weights.validate(samples.rows());

  const M blank = with_parameters(model, {});
  const auto default_space = [&] { return search_space_of(blank, samples, targets, weights); };
  const auto fit = [&](const std::vector<Parameters>& settings, const RegularizationPath& path) {
    fit_settings(blank, settings, samples, targets, path);
  };
  SearchReport report = run_search({.task = M::task,
                                    .shares_work = SharesWork<M>,
                                    .effort_parameter = effort_parameter_of<M>(),
                                    .warm_start_parameter = warm_start_parameter_of<M>(),
                                    .parameters = parameters_of(blank),
                                    .targets = targets,
                                    .weights = weights,
                                    .default_space = default_space,
                                    .fit_path = fit,
                                    .fingerprint = fingerprint_of(blank, samples, targets, weights),
                                    .ranks = ranks},
                                   options, monitor);

  const Parameters best = report.best_parameters();
  SearchResult<M> result{std::move(report), with_parameters(blank, best)};
  if (options.refit && result.status != FitStatus::cancelled) refit(result.best);
  result.seconds = monitor.seconds();
  return result;
}

template <Model M>
[[nodiscard]] SearchResult<M> tune_on(const Ranks& ranks, const M& model,
                                      const typename M::Samples& samples,
                                      const MatrixView<double>& targets,
                                      const SearchOptions& options, const FitControl& control) {
  const auto refit = [&](M& winner) { fit_any(winner, samples, targets, refit_control(control)); };
  return search_and_refit<M>(ranks, model, samples, targets, options, control, refit);
}

template <Model M, class Features>
[[nodiscard]] SearchResult<M> tune_on_dataset(const Ranks& ranks, const M& model,
                                              const BasicDataset<Features>& data,
                                              const SearchOptions& options,
                                              const FitControl& control) {
  const FitControl weighted = control_for(data, M::task, control);
  if constexpr (requires(M& winner) { winner.fit(data, control); }) {
    // A fit on the Dataset keeps its schema, and takes its weights by itself.
    const auto refit = [&](M& winner) {
      static_cast<void>(winner.fit(data, refit_control(control)));
    };
    return search_and_refit<M>(ranks, with_schema(model, data.schema), data.features,
                               data.all_targets(), options, weighted, refit);
  } else {
    return tune_on(ranks, model, data.features, data.all_targets(), options, weighted);
  }
}

/// The same, with the classes in all messages called by their labels.
template <Model M, class Features>
[[nodiscard]] SearchResult<M> tune_on(const Ranks& ranks, const M& model,
                                      const BasicDataset<Features>& data,
                                      const SearchOptions& options, const FitControl& control) {
  try {
    SearchResult<M> result = tune_on_dataset(ranks, model, data, options, control);
    for (Candidate& candidate : result.candidates)
      candidate.error = with_labels(candidate.error, data.schema);
    return result;
  } catch (const Error& error) {
    rethrow_with_labels(error, data.schema);
  }
}

}  // namespace kmlp::detail
