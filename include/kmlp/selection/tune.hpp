#pragma once
#include <kmlp/io/files.hpp>
#include <kmlp/selection/cross_validate.hpp>
#include <kmlp/selection/detail/tune_model.hpp>
#include <kmlp/selection/search_types.hpp>

namespace kmlp {

/// Searches the model's parameters by cross-validation, and refits the winner on all rows. Without
/// options, the ranges come from the data.
///
///     auto tuned = tune(standardized(SVR<RBF>{}), X, y);
///     auto on_grid = tune(SVC<RBF>{}, X, labels, {.grid = {{"c", {1, 10}}, {"gamma", {0.1, 1}}}});
///     tuned.best.predict(X_new);
///
/// `model` is any `Model` with `fit(X, y, control)` and `predict(X)`. Cancellation or the time
/// limit ends the search with the best candidate so far. The refit comes on top of the time limit.
template <Model M>
[[nodiscard]] SearchResult<M> tune(const M& model, const typename M::Samples& samples,
                                   const MatrixView<double>& targets,
                                   const SearchOptions& options = {},
                                   const FitControl& control = {}) {
  return detail::tune_on(detail::Ranks::alone(), model, samples, targets, options, control);
}

/// The same on a `Dataset`, with its weights. The winner keeps the schema.
template <Model M, class Features>
[[nodiscard]] SearchResult<M> tune(const M& model, const BasicDataset<Features>& data,
                                   const SearchOptions& options = {},
                                   const FitControl& control = {}) {
  return detail::tune_on(detail::Ranks::alone(), model, data, options, control);
}

}  // namespace kmlp
