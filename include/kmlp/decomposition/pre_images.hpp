#pragma once
#include <kmlp/core/control.hpp>
#include <kmlp/core/types.hpp>
#include <vector>

namespace kmlp {

/// What `KernelPCA::pre_images` returns, with a row or an element for each point of feature space.
template <class Scalar>
struct PreImages {
  RowMatrix<Scalar> samples{};  ///< A row for each projection.
  /// How far each sample's image lies from its point in feature space. Most points have no exact
  /// pre-image; compare this with sqrt(k(x, x)).
  ColumnVector<double> distances{};
  std::vector<FitStatus> statuses{};  ///< `converged` at a local minimum of that distance.
};

}  // namespace kmlp
