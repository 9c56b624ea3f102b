#pragma once
#include <algorithm>
#include <kmlp/neural/detail/network.hpp>
#include <kmlp/neural/detail/patterns.hpp>
#include <span>
#include <vector>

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
        visits_(visits.begin(), visits.end()),
        z_(count_, network.hidden.features),
        targets_(count_, network.output.outputs),
        shortcuts_(targets_),
        z_errors_(z_),
        output_errors_(targets_) {
    for (Index p = 0; p < count_; ++p) {
      const Index row = std::exchange(visits_[p].row, p);
      std::copy_n(given.sample(row), z_.cols(), z_.row(p));
      if (given.has_targets()) std::copy_n(given.target(row), targets_.cols(), targets_.row(p));
    }
    if (!map_.exists()) return;

    // u = x + p(x)
    add_curves();
    // v = u - origin
    v_ = z_;
    for (Index p = 0; p < count_; ++p) {
      for (Index j = 0; j < v_.cols(); ++j) v_.row(p)[j] -= map_.origin[j];
    }
    // z = u + v P M
    const MapWeights<Scalar>& w = map_.weights;
    if (!w.projection.empty()) {
      projected_ = Matrix(count_, w.projection.cols());
      projected_.add_product(v_, w.projection);
    }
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

  /// Adds the negative gradient by the map's weights, times `factor`, and returns that by u.
  Matrix backward(Scalar factor, MapWeights<Scalar>& gradient) {
    const MapWeights<Scalar>& w = map_.weights;
    for (Matrix* errors : {&z_errors_, &output_errors_})
      multiply_by(factor, errors->values().data(), std::ssize(errors->values()));

    // With e the negative gradient by each value:  e_u = e_z + e_z M' P' + e_y A'
    Matrix u_errors = z_errors_;
    if (!w.projection.empty()) {
      Matrix projected_errors(count_, w.projection.cols());
      projected_errors.add_product(z_errors_, w.mixing.transposed());
      u_errors.add_product(projected_errors, w.projection.transposed());
      // e_M = (v P)' e_z,  e_P = v' e_z M'
      gradient.mixing.add_transposed_product(projected_, z_errors_);
      gradient.projection.add_transposed_product(v_, projected_errors);
    } else if (!w.mixing.empty()) {
      u_errors.add_product(z_errors_, w.mixing.transposed());
      // e_M = v' e_z
      gradient.mixing.add_transposed_product(v_, z_errors_);
    }
    if (!w.path.empty()) {
      u_errors.add_product(output_errors_, w.path.transposed());
      // e_A = v' e_y
      gradient.path.add_transposed_product(v_, output_errors_);
    }
    add_curve_gradient(u_errors, gradient.rises);
    return u_errors;
  }

 private:
  /// p(x) = (1 - fraction) p(the knot before x) + fraction p(the knot after x)
  void add_curves() {
    const Matrix heights = map_.heights();
    places_.resize(map_.curved.size() * visits_.size());
    for (Index curve = 0; curve < heights.rows(); ++curve) {
      for (Index p = 0; p < count_; ++p) {
        Scalar& x = z_.row(p)[map_.curved[curve]];
        const auto [piece, fraction] = places_[curve * count_ + p] = map_.place_of(curve, x);
        x += (1 - fraction) * heights.row(curve)[piece] + fraction * heights.row(curve)[piece + 1];
      }
    }
  }

  void add_curve_gradient(const Matrix& u_errors, Matrix& by_rises) const {
    Matrix by_heights(map_.knots.rows(), map_.knots.cols());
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

  const MapLayer<Scalar>& map_;
  Index count_;
  std::vector<Visit> visits_;
  std::vector<CurvePlace<Scalar>> places_;  ///< For each curve, those of all patterns.
  Matrix z_;
  Matrix targets_;
  Matrix shortcuts_;
  Matrix z_errors_;
  Matrix output_errors_;
  Matrix v_;
  Matrix projected_;  ///< v P
};

}  // namespace kmlp::detail
