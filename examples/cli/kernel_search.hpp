#pragma once
#include "learner.hpp"

namespace cli {

/// A model with one of the kernels of --kernels, and the grid, ranges and fixed parameters that
/// apply to it.
struct KernelCandidate {
  std::string kernel;
  TunablePtr learner;
  kmlp::SearchOptions options;
};

/// A learner whose search runs that of each candidate, on the same folds. Its parameter "kernel" is
/// a position among them.
[[nodiscard]] TunablePtr among_kernels(std::vector<KernelCandidate> candidates);

}  // namespace cli
