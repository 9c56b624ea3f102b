#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/neural/detail/data_statistics.hpp>
#include <kmlp/neural/detail/initialization.hpp>
#include <kmlp/neural/detail/map/map_optimizer.hpp>
#include <kmlp/neural/options.hpp>
#include <vector>

/// The shape of a new input map, and its learning rates.
namespace kmlp::detail {

/// These are empirical: they were chosen on the tables of docs/choosing.md.
namespace map_constants {
/// The knots are the quantiles of so many rows.
inline constexpr Index rows_for_knots = 5000;
/// Unless a rank is given, the linear map is full up to so many features, and else has that rank.
inline constexpr Index most_features_of_full = 48;
inline constexpr Index low_rank = 16;
/// Adam's steps, in the units of each part.
inline constexpr double curve_step = 0.01;
inline constexpr double matrix_step = 0.02;
inline constexpr double path_step = 0.003;
/// The decay toward the identity, as a multiple of the step.
inline constexpr double curve_decay = 0.05;
inline constexpr double mixing_decay = 0.2;
inline constexpr double path_decay = 0.1;
}  // namespace map_constants

[[nodiscard]] inline bool asks_for_map(const KernelMLPOptions& options) {
  return options.curve_pieces > 0 || options.linear_map || options.linear_path;
}

/// Gives a curve to each feature whose quantiles have more than two values.
template <class Scalar>
void add_curves(MapLayer<Scalar>& map, const RowMatrix<Scalar>& samples, Index pieces,
                FunctionRef<void()> check) {
  std::vector<Scalar> all_knots;
  std::vector<Scalar> column(static_cast<std::size_t>(samples.rows()));
  for (Index j = 0; j < samples.cols(); ++j) {
    check();
    for (Index row = 0; row < samples.rows(); ++row) column[row] = samples(row, j);
    std::sort(column.begin(), column.end());
    const auto knot = [&](Index k) { return column[k * (samples.rows() - 1) / pieces]; };
    Index wide_pieces = 0;
    for (Index k = 0; k < pieces; ++k) wide_pieces += knot(k + 1) > knot(k) ? 1 : 0;
    if (wide_pieces < 2) continue;
    map.curved.push_back(j);
    for (Index k = 0; k <= pieces; ++k) all_knots.push_back(knot(k));
  }
  const Index curves = std::ssize(map.curved);
  map.knots = PaddedMatrix<Scalar>(curves, pieces + 1);
  for (Index curve = 0; curve < curves; ++curve)
    std::copy_n(&all_knots[curve * (pieces + 1)], pieces + 1, map.knots.row(curve));
  map.weights.rises = PaddedMatrix<Scalar>(curves, pieces);
}

/// The identity, with the parts that the options ask for.
template <class Scalar>
[[nodiscard]] MapLayer<Scalar> initial_map(const DataStatistics<Scalar>& data,
                                           const KernelMLPOptions& options, Random& random,
                                           FunctionRef<void()> check) {
  const Index d = data.samples.cols();
  MapLayer<Scalar> map;
  for (const ColumnSummary& feature : data.features)
    map.origin.push_back(static_cast<Scalar>(feature.mean));
  if (options.curve_pieces > 0) {
    add_curves(map, data.samples, std::min<Index>(options.curve_pieces, data.samples.rows()),
               check);
  }
  if (options.linear_map) {
    const Index usual = d <= map_constants::most_features_of_full ? d : map_constants::low_rank;
    const Index rank = std::min(d, options.map_rank ? Index{*options.map_rank} : usual);
    // If P started at 0 as M does, neither would have a gradient.
    if (rank < d) {
      map.weights.projection =
          PaddedMatrix<Scalar>(random_rows<Scalar>(rank, d, 1, random)).transposed();
    }
    map.weights.mixing = PaddedMatrix<Scalar>(rank, d);
  }
  if (options.linear_path) map.weights.path = PaddedMatrix<Scalar>(d, data.targets.cols());
  return map;
}

/// Adam moves each weight by about its rate, so each rate has the units of its weights.
template <class Scalar>
[[nodiscard]] std::vector<MapRate> default_map_rates(const MapLayer<Scalar>& map,
                                                     const DataStatistics<Scalar>& data,
                                                     Activation output_activation) {
  double feature_unit = 0;
  for (const ColumnSummary& feature : data.features)
    feature_unit = std::max(feature_unit, feature.deviation);
  const double target_unit =
      is_in_target_units(output_activation)
          ? std::sqrt(data.total_variance(data.outputs) / static_cast<double>(data.targets.cols()))
          : 1;
  // A step in a column of a matrix changes its product by the root of its length times as much.
  const auto root = [](Index length) {
    return std::sqrt(static_cast<double>(std::max<Index>(1, length)));
  };
  using namespace map_constants;
  const double of_mixing = matrix_step / root(map.weights.mixing.rows());
  return {{curve_step * feature_unit, curve_step * curve_decay},
          {matrix_step / root(data.samples.cols()), 0, /*shares_weight_decay*/ false},
          {of_mixing, of_mixing * mixing_decay},
          {path_step * target_unit / feature_unit, path_step * path_decay}};
}

}  // namespace kmlp::detail
