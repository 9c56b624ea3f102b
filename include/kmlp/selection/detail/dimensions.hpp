#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/detail/util/finite.hpp>
#include <kmlp/extend/search_space.hpp>
#include <kmlp/selection/search_types.hpp>
#include <string>
#include <vector>

/// Where a search looks.
namespace kmlp::detail {

/// One parameter of a search: a list of values, or else the interval from `low` to `high`.
struct Dimension {
  std::string path{};
  std::vector<double> values{};
  double low = 0;
  double high = 0;
  bool is_logarithmic = true;
  bool is_integer = false;
  bool is_refined = true;  ///< As in `extend::SearchAxis`.
  double upper_bound = huge<double>;

  /// The value at `share` of the way from `low` to `high`, or through the list.
  [[nodiscard]] double at(double share) const {
    if (!values.empty()) {
      const auto position = static_cast<std::size_t>(share * static_cast<double>(values.size()));
      return values[std::min(values.size() - 1, position)];
    }
    const double value =
        is_logarithmic ? low * std::pow(high / low, share) : low + (high - low) * share;
    return std::clamp(is_integer ? std::round(value) : value, low, high);
  }

  /// Whether the search could try nothing, or little, beyond `value`.
  [[nodiscard]] bool is_edge(double value) const {
    constexpr double edge_of_interval = 0.05;
    if (low == high) return false;
    if (!values.empty()) return value == low || value == high;
    return value <= at(edge_of_interval) || value >= at(1 - edge_of_interval);
  }

  /// The values with which to refine `best`: half steps of a grid in powers of 4.
  [[nodiscard]] std::vector<double> values_around(double best) const {
    if (!is_refined) return {best};
    return {best / 2, best, best * 2 > upper_bound ? (upper_bound + best) / 2 : best * 2};
  }
};

using Dimensions = std::vector<Dimension>;

[[nodiscard]] inline Dimension dimension_of(const Choices& choices,
                                            const std::vector<Parameter>& all) {
  const Parameter& parameter = find_parameter(all, choices.parameter);
  if (choices.values.empty()) throw InvalidParameter("the grid has no values for ", parameter.path);
  for (const double value : choices.values) require_finite(parameter.path, value);
  const auto [low, high] = std::minmax_element(choices.values.begin(), choices.values.end());
  return {parameter.path, choices.values, *low, *high, *low > 0, parameter.is_integer};
}

[[nodiscard]] inline Dimension dimension_of(const Range& range, const std::vector<Parameter>& all) {
  const Parameter& parameter = find_parameter(all, range.parameter);
  const bool is_logarithmic = range.spacing == Spacing::logarithmic;
  require_finite(concat("the low end of ", parameter.path), range.low);
  require_at_least(concat("the high end of ", parameter.path), range.high, range.low);
  if (is_logarithmic)
    require_positive(concat("the low end of the logarithmic range of ", parameter.path), range.low);
  return {parameter.path, {}, range.low, range.high, is_logarithmic, parameter.is_integer};
}

/// The user's grid and ranges.
[[nodiscard]] inline Dimensions given_dimensions(const SearchOptions& options,
                                                 const std::vector<Parameter>& all) {
  Dimensions dimensions;
  for (const Choices& choices : options.grid) dimensions.push_back(dimension_of(choices, all));
  for (const Range& range : options.ranges) dimensions.push_back(dimension_of(range, all));
  for (std::size_t i = 0; i < dimensions.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      if (dimensions[i].path == dimensions[j].path)
        throw InvalidParameter("the search names ", dimensions[i].path, " twice");
    }
  }
  return dimensions;
}

/// The axes of a model's own `space` that name one of its parameters, apart from the `fixed` ones.
[[nodiscard]] inline Dimensions default_dimensions(const extend::SearchSpace& space,
                                                   const std::vector<Parameter>& all,
                                                   const std::vector<std::string>& fixed) {
  std::vector<std::string> fixed_paths = fixed;
  for (std::string& name : fixed_paths) name = find_parameter(all, name).path;
  Dimensions dimensions;
  for (const extend::SearchAxis& axis : space.axes) {
    bool is_open = false;
    for (const Parameter& parameter : all) is_open = is_open || parameter.path == axis.parameter;
    for (const std::string& path : fixed_paths) is_open = is_open && path != axis.parameter;
    if (!is_open) continue;
    Choices choices{axis.parameter};
    // centre * 4^power
    for (int power = axis.lowest_power; power <= axis.highest_power; ++power)
      choices.values.push_back(std::ldexp(axis.centre, 2 * power));
    dimensions.push_back(dimension_of(choices, all));
    dimensions.back().is_refined = axis.is_refined;
    dimensions.back().upper_bound = axis.upper_bound;
  }
  if (dimensions.empty())
    throw InvalidParameter("none of the usual parameters is left to tune; give a grid or ranges");
  return dimensions;
}

/// Every combination. The last dimension changes fastest.
[[nodiscard]] inline std::vector<Parameters> grid_points(const Dimensions& dimensions) {
  constexpr double max_candidates = 1e6;
  double count = 1;
  for (const Dimension& dimension : dimensions) {
    if (dimension.values.empty())
      throw InvalidParameter("a grid search needs values for ", dimension.path, ", not a range");
    count *= static_cast<double>(dimension.values.size());
  }
  if (count > max_candidates)
    throw InvalidParameter("the grid has ", count, " points, above the limit of ", max_candidates);
  std::vector<Parameters> points(1);
  for (const Dimension& dimension : dimensions) {
    std::vector<Parameters> longer;
    for (const Parameters& point : points) {
      for (const double value : dimension.values) {
        longer.push_back(point);
        longer.back()[dimension.path] = value;
      }
    }
    points = std::move(longer);
  }
  return points;
}

/// Each of `shares` is a point, with a number from 0 to 1 for each dimension.
[[nodiscard]] inline std::vector<Parameters> points_at(
    const Dimensions& dimensions, const std::vector<std::vector<double>>& shares) {
  std::vector<Parameters> points(shares.size());
  for (std::size_t i = 0; i < points.size(); ++i) {
    for (std::size_t d = 0; d < dimensions.size(); ++d)
      points[i][dimensions[d].path] = dimensions[d].at(shares[i][d]);
  }
  return points;
}

}  // namespace kmlp::detail
