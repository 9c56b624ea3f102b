#pragma once
#include <kmlp/svm/detail/problem.hpp>
#include <kmlp/svm/detail/solver_gram.hpp>
#include <kmlp/svm/detail/warm_start.hpp>
#include <vector>

namespace kmlp::detail {

template <class Scalar>
struct SvmWarmStart<Scalar>::Kept {
  std::optional<SolverGram<Scalar>> gram;
  std::vector<DualProblem> problems;  ///< Solved, one for each machine.
  double c = 0;                       ///< What they were solved for.
};

template <class Scalar>
SvmWarmStart<Scalar>::SvmWarmStart() : kept_(std::make_unique<Kept>()) {}

template <class Scalar>
SvmWarmStart<Scalar>::~SvmWarmStart() = default;

template <class Scalar>
const SolverGram<Scalar>& SvmWarmStart<Scalar>::gram(const DualTask<Scalar>& task, double cache_mb,
                                                     std::span<const int> group_of) {
  if (!kept_->gram) kept_->gram.emplace(task.gram, cache_mb, group_of);
  return *kept_->gram;
}

template <class Scalar>
DualProblem* SvmWarmStart<Scalar>::problems_for(const DualTask<Scalar>& task, Index count,
                                                double next_c) {
  if (task.fits == 1) return nullptr;
  if (kept_->c > next_c) kept_->problems.clear();
  kept_->c = next_c;
  kept_->problems.resize(static_cast<std::size_t>(count));
  return kept_->problems.data();
}

}  // namespace kmlp::detail
