#pragma once
#include <algorithm>
#include <functional>
#include <kmlp/detail/model/state.hpp>
#include <kmlp/neural/detail/map/map_layer.hpp>
#include <kmlp/neural/detail/network.hpp>
#include <kmlp/neural/input_map.hpp>
#include <vector>

/// An input map in a model file, and as its user sees it.
namespace kmlp::detail {

void map_matrices(auto& map, const auto& visit) {
  visit("knots", map.knots);
  visit("rises", map.weights.rises);
  visit("projection", map.weights.projection);
  visit("mixing", map.weights.mixing);
  visit("path", map.weights.path);
}

template <class Scalar>
void save_map(const MapLayer<Scalar>& map, const StateWriter& out) {
  out("origin", map.origin);
  out("curved", map.curved);
  map_matrices(map, [&](std::string_view key, const PaddedMatrix<Scalar>& matrix) {
    if (!matrix.empty()) out(key, matrix.unpadded());
  });
}

/// For a network of d features and c outputs.
template <class Scalar>
[[nodiscard]] MapLayer<Scalar> load_map(const StateReader& in, Index d, Index c) {
  MapLayer<Scalar> map;
  in("origin", map.origin);
  in("curved", map.curved);
  map_matrices(map, [&](std::string_view key, PaddedMatrix<Scalar>& matrix) {
    if (!in.has(key)) return;
    matrix = PaddedMatrix<Scalar>(in.get<RowMatrix<Scalar>>(key));
    in.require(!matrix.empty(), "has an empty matrix");
  });

  const auto has_shape = [](const PaddedMatrix<Scalar>& matrix, Index rows, Index cols) {
    return matrix.rows() == rows && matrix.cols() == cols;
  };
  const auto& [rises, projection, mixing, path] = map.weights;
  const Index curves = std::ssize(map.curved);
  bool fits = std::ssize(map.origin) == d && all_finite(map.origin) && rises.rows() == curves &&
              has_shape(map.knots, curves, curves > 0 ? map.pieces() + 1 : 0) &&
              (path.empty() || has_shape(path, d, c));
  if (projection.empty()) {
    fits = fits && (mixing.empty() || has_shape(mixing, d, d));
  } else {
    fits = fits && projection.rows() == d && has_shape(mixing, projection.cols(), d);
  }
  for (Index curve = 0; fits && curve < curves; ++curve) {
    const Scalar* knots = map.knots.row(curve);
    fits = map.curved[curve] > (curve > 0 ? map.curved[curve - 1] : -1) && map.curved[curve] < d &&
           std::is_sorted(knots, knots + map.knots.cols());
  }
  in.require(fits, "has parts that do not fit together");
  return map;
}

template <class Scalar>
[[nodiscard]] InputMap public_map(const Network<Scalar>& network) {
  const MapLayer<Scalar>& map = network.map;
  const auto& [rises, projection, mixing, path] = map.weights;
  const Index d = network.hidden.features;
  InputMap result{.curves = std::vector<FeatureCurve>(static_cast<std::size_t>(d)),
                  .origin = ColumnVector<double>(d),
                  .matrix = RowMatrix<double>(d, d),
                  .linear_path = RowMatrix<double>(network.output.outputs, d)};

  const PaddedMatrix<Scalar> heights = map.heights();
  for (Index curve = 0; curve < heights.rows(); ++curve) {
    FeatureCurve& u = result.curves[map.curved[curve]];
    for (Index k = 0; k <= map.pieces(); ++k) {
      const auto knot = static_cast<double>(map.knots.row(curve)[k]);
      if (k > 0 && knot == u.knots.back()) continue;
      u.knots.push_back(knot);
      u.values.push_back(knot + static_cast<double>(heights.row(curve)[k]));
    }
  }

  // The public matrices act on columns, so they are (I + P M)' and A'.
  PaddedMatrix<Scalar> change =
      mixing.empty() || !projection.empty() ? PaddedMatrix<Scalar>(d, d) : mixing;
  if (!projection.empty()) change.add_product(projection, mixing);
  for (Index j = 0; j < d; ++j) {
    result.origin[j] = map.exists() ? static_cast<double>(map.origin[j]) : 0;
    for (Index k = 0; k < d; ++k)
      result.matrix(k, j) = (j == k ? 1 : 0) + static_cast<double>(change.row(j)[k]);
    for (Index i = 0; i < network.output.outputs; ++i)
      result.linear_path(i, j) = path.empty() ? 0 : static_cast<double>(path.row(j)[i]);
  }
  return result;
}

}  // namespace kmlp::detail
