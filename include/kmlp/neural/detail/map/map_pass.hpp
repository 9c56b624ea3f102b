#pragma once
#include <algorithm>
#include <kmlp/neural/detail/network.hpp>
#include <kmlp/neural/detail/patterns.hpp>
#include <span>

namespace kmlp::detail {

/// The forward and the backward pass of the input map for a block of patterns, with one row of each
/// matrix for a pattern. The symbols are those of `map_layer.hpp`. Between the two passes, the
/// network runs on `patterns()`, and leaves its errors there.
template <class Scalar>
class MapPass {
  using Matrix = PaddedMatrix<Scalar>;

 public:
  /// The forward pass. A network without a map gets its samples as they are.
  MapPass(const Network<Scalar>& network, const Patterns<Scalar>& given,
          std::span<const Visit> visits)
      : map_(network.map),
        count_(std::ssize(visits)),
        visits_(visits.begin(), visits.end(), &arena_),
        places_(map_.curved.size() * visits.size(), &arena_),
        z_(count_, network.hidden.features, &arena_),
        targets_(count_, network.output.outputs, &arena_),
        shortcuts_(count_, targets_.cols(), &arena_),
        z_errors_(count_, z_.cols(), &arena_),
        output_errors_(count_, targets_.cols(), &arena_),
        v_(count_, z_.cols(), &arena_),
        projected_(count_, map_.weights.projection.cols(), &arena_) {
    for (Index p = 0; p < count_; ++p) {
      const Index row = std::exchange(visits_[p].row, p);
      std::copy_n(given.sample(row), z_.cols(), z_.row(p));
      if (given.has_targets()) std::copy_n(given.target(row), targets_.cols(), targets_.row(p));
    }
    if (!map_.exists()) return;

    // u = x + p(x)
    add_curves();
    // v = u - origin
    for (Index p = 0; p < count_; ++p) {
      for (Index j = 0; j < v_.cols(); ++j) v_.row(p)[j] = z_.row(p)[j] - map_.origin[j];
    }
    // z = u + v P M
    const MapWeights<Scalar>& w = map_.weights;
    if (!w.projection.empty()) projected_.add_product(v_, w.projection);
    if (!w.mixing.empty()) z_.add_product(w.projection.empty() ? v_ : projected_, w.mixing);
    // shortcut = v A
    if (!w.path.empty()) shortcuts_.add_product(v_, w.path);
  }

  [[nodiscard]] Patterns<Scalar> patterns() {
    return {z_.row(0),
            z_.stride(),
            targets_.row(0),
            targets_.stride(),
            {shortcuts_.row(0), z_errors_.row(0), output_errors_.row(0)}};
  }
  /// Those that were given, with their rows among `patterns()`.
  [[nodiscard]] std::span<const Visit> visits() const { return visits_; }

  /// Returns the negative gradient by u, times `factor`. It adds that by the map's weights to
  /// `gradient`, unless that is null.
  Matrix backward(Scalar factor, MapWeights<Scalar>* gradient) {
    const MapWeights<Scalar>& w = map_.weights;
    for (Matrix* errors : {&z_errors_, &output_errors_})
      multiply_by(factor, errors->values().data(), std::ssize(errors->values()));

    // With e the negative gradient by each value:  e_u = e_z + e_z M' P' + e_y A'
    Matrix u_errors = z_errors_;
    Matrix projected_errors(count_, projected_.cols(), &arena_);
    if (!w.projection.empty()) {
      projected_errors.add_product(z_errors_, w.mixing.transposed(&arena_));
      u_errors.add_product(projected_errors, w.projection.transposed(&arena_));
    } else if (!w.mixing.empty()) {
      u_errors.add_product(z_errors_, w.mixing.transposed(&arena_));
    }
    if (!w.path.empty()) u_errors.add_product(output_errors_, w.path.transposed(&arena_));
    if (gradient == nullptr) return u_errors;

    // e_M = (v P)' e_z,  e_P = v' e_z M',  e_A = v' e_y
    if (!w.mixing.empty())
      gradient->mixing.add_transposed_product(w.projection.empty() ? v_ : projected_, z_errors_);
    if (!w.projection.empty()) gradient->projection.add_transposed_product(v_, projected_errors);
    if (!w.path.empty()) gradient->path.add_transposed_product(v_, output_errors_);
    add_curve_gradient(u_errors, gradient->rises);
    return u_errors;
  }

 private:
  /// p(x) = (1 - fraction) p(the knot before x) + fraction p(the knot after x)
  void add_curves() {
    if (count_ == 1) {
      for (Index curve = 0; curve < std::ssize(places_); ++curve) {
        Scalar& x = z_.row(0)[map_.curved[curve]];
        x += map_.height_at(curve, places_[curve] = map_.place_of(curve, x));
      }
      return;
    }
    const Matrix heights = map_.heights(&arena_);
    for (Index curve = 0; curve < heights.rows(); ++curve) {
      for (Index p = 0; p < count_; ++p) {
        Scalar& x = z_.row(p)[map_.curved[curve]];
        const auto [piece, fraction] = places_[curve * count_ + p] = map_.place_of(curve, x);
        x += (1 - fraction) * heights.row(curve)[piece] + fraction * heights.row(curve)[piece + 1];
      }
    }
  }

  void add_curve_gradient(const Matrix& u_errors, Matrix& by_rises) {
    Matrix by_heights(map_.knots.rows(), map_.knots.cols(), &arena_);
    for (Index curve = 0; curve < by_heights.rows(); ++curve) {
      for (Index p = 0; p < count_; ++p) {
        const Scalar error = u_errors.row(p)[map_.curved[curve]];
        const auto [piece, fraction] = places_[curve * count_ + p];
        by_heights.row(curve)[piece] += (1 - fraction) * error;
        by_heights.row(curve)[piece + 1] += fraction * error;
      }
    }
    map_.add_rise_gradient(by_heights, by_rises);
  }

  Arena arena_;
  const MapLayer<Scalar>& map_;
  Index count_;
  AlignedVector<Visit> visits_;
  AlignedVector<CurvePlace<Scalar>> places_;  ///< For each curve, those of all patterns.
  Matrix z_;
  Matrix targets_;
  Matrix shortcuts_;
  Matrix z_errors_;
  Matrix output_errors_;
  Matrix v_;
  Matrix projected_;  ///< v P
};

}  // namespace kmlp::detail
