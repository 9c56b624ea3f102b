#pragma once
#include <kmlp/detail/gram/solution.hpp>
#include <vector>

namespace kmlp::detail {

/// What kernel PCA finds besides its projections. K is the kernel matrix, and p holds the rows'
/// shares of the weight.
struct ComponentStatistics {
  std::vector<double> eigenvalues{};  ///< One for each component.
  std::vector<double> dropped{};      ///< Eigenvalues that are negative, or 0 up to rounding.
  std::vector<double> weights{};      ///< Of the rows of the solution.
  double mean_kernel = 0;             ///< p'K p
  double trace = 0;                   ///< The sum of all eigenvalues.

  static void fields(auto& self, auto&& visit) {
    visit("eigenvalues", self.eigenvalues);
    visit("dropped", self.dropped);
    visit("weights", self.weights);
    visit("mean_kernel", self.mean_kernel);
    visit("trace", self.trace);
  }
};

/// Principal components in a kernel's feature space.
struct Components {
  DualSolution solution{};  ///< Output j is the projection on component j.
  ComponentStatistics statistics{};
};

/// The projections of the training rows, from their coefficients. By the eigenvalue equation, that
/// of row i on component j is c_ij lambda_j / w_i.
template <class T>
[[nodiscard]] RowMatrix<T> training_scores(RowMatrix<T> c, const ComponentStatistics& statistics) {
  for (Index i = 0; i < c.rows(); ++i) {
    for (Index j = 0; j < c.cols(); ++j)
      c(i, j) *= statistics.eigenvalues[j] / statistics.weights[i];
  }
  return c;
}

}  // namespace kmlp::detail
