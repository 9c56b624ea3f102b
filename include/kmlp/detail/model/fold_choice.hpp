#pragma once
#include <cstdint>
#include <kmlp/core/control.hpp>
#include <kmlp/core/folds.hpp>
#include <vector>

/// Which kind of folds a job gets.
namespace kmlp::detail {

/// Folds that respect the groups or the time order of `control`. Without those they are shuffled,
/// and stratified for a classifier. Each repeat deals the rows out anew.
[[nodiscard]] std::vector<Fold> choose_folds(Task task, const MatrixView<double>& targets,
                                             int folds, std::uint64_t seed, int repeats,
                                             const FitControl& control);

/// `folds`, or the number of groups if that is smaller.
[[nodiscard]] int folds_within_groups(int folds, const std::vector<double>& groups);

/// The same for a model that holds rows out within its own fit. They leave out the rows of weight
/// 0, and never test the only row of a class.
[[nodiscard]] std::vector<Fold> inner_folds(Task task, const MatrixView<double>& targets, int folds,
                                            std::uint64_t seed, const FitControl& control);

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/detail/model/fold_choice.ipp>
#endif
