#pragma once
#include <algorithm>
#include <array>
#include <bit>
#include <kmlp/neural/detail/map/padded_matrix.hpp>
#include <vector>

/// The numbers of the input map, which stands in front of a network's hidden units. With the
/// samples as rows x, it computes
///
///     u_j = x_j + p_j(x_j)        v = u - origin        z = u + v P M        shortcut = v A
///
/// The hidden units see z, and the shortcut is added to the argument of the output activation. Each
/// p_j is piecewise linear, as are the embeddings of Gorishniy, Rubachev and Babenko (2022). The
/// map starts as the identity, with p, M and A all 0.
namespace kmlp::detail {

/// What learns in the map, or a gradient by it. A part whose option is off is empty.
template <class Scalar>
struct MapWeights {
  static constexpr std::size_t part_count = 4;

  /// For each feature that has a curve, how much p rises over each of its pieces. A step in one of
  /// them moves all that lies further from the median, so the coarse shape is learned first.
  PaddedMatrix<Scalar> rises{};
  PaddedMatrix<Scalar>
      projection{};               ///< P, d x rank. Empty at full rank, where it is the identity.
  PaddedMatrix<Scalar> mixing{};  ///< M, rank x d.
  PaddedMatrix<Scalar> path{};    ///< A, d x c.

  [[nodiscard]] std::array<PaddedMatrix<Scalar>*, part_count> parts() {
    return {&rises, &projection, &mixing, &path};
  }

  /// Zeros of the same shapes.
  [[nodiscard]] MapWeights zeros() const {
    MapWeights result = *this;
    result.clear();
    return result;
  }

  void clear() {
    for (PaddedMatrix<Scalar>* part : parts())
      std::fill(part->values().begin(), part->values().end(), Scalar{0});
  }

  /// Adds `other` to these, and clears it.
  void absorb(MapWeights& other) {
    for (std::size_t i = 0; i < part_count; ++i) {
      AlignedVector<Scalar>& sums = parts()[i]->values();
      const AlignedVector<Scalar>& terms = other.parts()[i]->values();
      for (std::size_t at = 0; at < sums.size(); ++at) sums[at] += terms[at];
    }
    other.clear();
  }
};

/// Where a value lies among the knots of a curve.
template <class Scalar>
struct CurvePlace {
  Index piece;      ///< It starts at the knot of this number.
  Scalar fraction;  ///< Of the way through the piece, from 0 to 1.
};

template <class Scalar>
struct MapLayer {
  std::vector<Scalar> origin{};  ///< Empty in a network that has no map.
  std::vector<Index> curved{};   ///< The features that have a curve.
  /// A row of quantiles for each of those. Between equal ones lies a piece that never rises.
  PaddedMatrix<Scalar> knots{};
  MapWeights<Scalar> weights{};

  [[nodiscard]] bool exists() const { return !origin.empty(); }
  [[nodiscard]] Index pieces() const { return weights.rises.cols(); }
  /// At this knot, p is always 0.
  [[nodiscard]] Index median_knot() const { return pieces() / 2; }

  [[nodiscard]] CurvePlace<Scalar> place_of(Index curve, Scalar x) const {
    // A binary search without branches, since the processor could not predict them.
    const Scalar* knot = knots.row(curve);
    Index piece = 0;
    for (auto step = static_cast<Index>(std::bit_floor<std::size_t>(pieces() - 1)); step > 0;
         step /= 2) {
      const Index next = std::min(piece + step, pieces() - 1);
      piece = knot[next] <= x ? next : piece;
    }
    const Scalar width = knot[piece + 1] - knot[piece];
    return {piece, width > 0 ? std::clamp<Scalar>((x - knot[piece]) / width, 0, 1) : 0};
  }

  /// p at each knot.
  [[nodiscard]] PaddedMatrix<Scalar> heights(Arena* arena = nullptr) const {
    PaddedMatrix<Scalar> result(knots.rows(), knots.cols(), arena);
    for (Index curve = 0; curve < knots.rows(); ++curve) {
      const Scalar* rise = weights.rises.row(curve);
      Scalar* p = result.row(curve);
      for (Index k = median_knot(); k < pieces(); ++k) p[k + 1] = p[k] + rise[k];
      for (Index k = median_knot() - 1; k >= 0; --k) p[k] = p[k + 1] - rise[k];
    }
    return result;
  }

  /// p at one place, without the `heights` of the other knots.
  [[nodiscard]] Scalar height_at(Index curve, const CurvePlace<Scalar>& place) const {
    const Scalar* rise = weights.rises.row(curve);
    const auto [first, last] = std::minmax({place.piece, median_knot()});
    const Scalar sum = Eigen::Map<const ColumnVector<Scalar>>(rise + first, last - first).sum();
    return (place.piece < median_knot() ? -sum : sum) + place.fraction * rise[place.piece];
  }

  /// The chain rule through `heights`: adds the gradient by the rises, from that by the heights.
  void add_rise_gradient(const PaddedMatrix<Scalar>& by_heights,
                         PaddedMatrix<Scalar>& by_rises) const {
    for (Index curve = 0; curve < knots.rows(); ++curve) {
      const auto add = [&](Index piece, Scalar sum) {
        if (knots.row(curve)[piece + 1] > knots.row(curve)[piece])
          by_rises.row(curve)[piece] += sum;
      };
      Scalar above = 0;
      for (Index k = pieces() - 1; k >= median_knot(); --k)
        add(k, above += by_heights.row(curve)[k + 1]);
      Scalar below = 0;
      for (Index k = 0; k < median_knot(); ++k) add(k, below -= by_heights.row(curve)[k]);
    }
  }

  /// dp/dx. At a knot it is that of the piece to its right.
  [[nodiscard]] Scalar slope(Index curve, Scalar x) const {
    const Scalar* knot = knots.row(curve);
    if (x < knot[0] || x >= knot[pieces()]) return 0;
    const Index piece = place_of(curve, x).piece;
    return weights.rises.row(curve)[piece] / (knot[piece + 1] - knot[piece]);
  }
};

}  // namespace kmlp::detail
