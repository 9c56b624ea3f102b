#pragma once
#include <kmlp/core/chain.hpp>
#include <kmlp/selection/search.hpp>
#include <kmlp/selection/search_types.hpp>
#include <vector>

namespace kmlp {
namespace detail {

/// `refit(model)` fits the winner on all rows, unless `fit_any` can.
template <Model M>
[[nodiscard]] SearchResult<M> tune_on(
    const Ranks& ranks, const M& model, const typename M::Samples& samples,
    const MatrixView<double>& targets, const SearchOptions& options, const FitControl& control,
    const std::type_identity_t<std::function<void(M&)>>& refit = {}) {
  const Monitor monitor(control);
  check_training_samples(samples);
  check_targets(targets, samples.rows());
  control.sample_weights.validate(samples.rows());
  const M blank = with_parameters(model, {});
  const SearchSubject subject{
      M::task,
      SharesWork<M>,
      parameters_of(blank),
      targets,
      control.sample_weights,
      [&] { return scales_of(blank, samples, targets, control.sample_weights); },
      [&](const std::vector<Parameters>& settings, const Chain& chain) {
        std::vector<M> models;
        models.reserve(settings.size());
        for (const Parameters& values : settings) models.push_back(with_parameters(blank, values));
        run_chain(models, samples, targets, chain);
      },
      fingerprint_of(blank, samples, targets, control.sample_weights),
      ranks};
  const SearchReport report = Search(subject, options, monitor).run();
  SearchResult<M> result{report, with_parameters(blank, report.best_parameters())};
  if (options.refit && report.status != FitStatus::cancelled) {
    refit ? refit(result.best)
          : void(fit_any(
                result.best, samples, targets,
                {.sample_weights = control.sample_weights, .stop_token = control.stop_token}));
  }
  result.seconds = monitor.seconds();
  return result;
}

template <Model M, class Features>
[[nodiscard]] SearchResult<M> tune_on(const Ranks& ranks, const M& model,
                                      const BasicDataset<Features>& data,
                                      const SearchOptions& options, const FitControl& control) {
  return tune_on(ranks, model, data.features, data.targets, options,
                 control_for(data, M::task, control), [&](M& best) {
                   best.fit(data, {.sample_weights = control.sample_weights,
                                   .stop_token = control.stop_token});
                 });
}

}  // namespace detail

/// Searches the model's parameters by cross-validation, and refits the winner on all rows. Without
/// options, the ranges come from the data.
///
/// Cancellation or the time limit ends the search with the best candidate so far. The refit comes
/// on top of the time limit.
template <Model M>
[[nodiscard]] SearchResult<M> tune(const M& model, const typename M::Samples& samples,
                                   const MatrixView<double>& targets,
                                   const SearchOptions& options = {},
                                   const FitControl& control = {}) {
  return detail::tune_on(detail::Ranks::alone(), model, samples, targets, options, control);
}

template <Model M, class Features>
[[nodiscard]] SearchResult<M> tune(const M& model, const BasicDataset<Features>& data,
                                   const SearchOptions& options = {},
                                   const FitControl& control = {}) {
  return detail::tune_on(detail::Ranks::alone(), model, data, options, control);
}

}  // namespace kmlp
