#pragma once
#include <kmlp/core/types.hpp>
#include <vector>

namespace kmlp {

/// What a network has learned to do to one feature: u(x). It is the straight line between two
/// neighbouring points (knot, value), and has the slope 1 beyond the first and the last.
struct FeatureCurve {
  std::vector<double> knots{};   ///< Rising. Empty for a feature that passes unchanged.
  std::vector<double> values{};  ///< u at each knot.
};

/// The learned map in front of a network's hidden units. With u_j = `curves[j]` at x_j, they see
///
///     origin + matrix (u - origin)
///
/// in the place of x, and `linear_path` (u - origin) is added to the argument of the output
/// activation. Each part is neutral where its option is off.
struct InputMap {
  std::vector<FeatureCurve> curves{};  ///< One for each feature.
  ColumnVector<double> origin{};       ///< The mean of the rows that the network started from.
  RowMatrix<double> matrix{};          ///< d x d.
  RowMatrix<double> linear_path{};     ///< c x d.
};

}  // namespace kmlp
