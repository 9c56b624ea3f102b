#pragma once
#include <kmlp/selection/detail/search_subject.hpp>
#include <kmlp/selection/search_types.hpp>

namespace kmlp::detail {

/// All of `tune` but the refit of the winner.
[[nodiscard]] SearchReport run_search(const SearchSubject& subject, const SearchOptions& options,
                                      const Monitor& monitor);

/// The control for that refit: the weights and the stop token, but no time limit and no progress.
[[nodiscard]] FitControl refit_control(const FitControl& control);

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/selection/detail/search.ipp>
#endif
