#pragma once
#include <kmlp/detail/gram/solution.hpp>
#include <kmlp/io/detail/c/source.hpp>
#include <kmlp/preprocessing/detail/target_units.hpp>
#include <kmlp/preprocessing/scalers.hpp>

/// The stages of a C header that turn numbers into numbers. A function that returns a `CStage` adds
/// the tables and the code of that stage to `c`.
namespace kmlp::detail {

/// `stage` for a caller that has `inputs` values. Surplus ones are ignored, and absent ones are 0,
/// as they are for a model from LIBSVM.
template <class Text>
[[nodiscard]] CStage c_with_inputs(CSource<Text>& c, const CStage& stage, Index inputs) {
  CStage shape = stage;
  shape.inputs = inputs;
  if (inputs >= stage.inputs) return shape;
  return c.stage("padded", shape, R"(
  @real padded[$size] = {0};
  for (long j = 0; j < $given; ++j) padded[j] = x[j];
  return $stage(padded, y);)",
                 {{"size", stage.inputs}, {"given", inputs}, {"stage", stage.name}});
}

/// The composition y = second(first(x)), which returns the class that `second` returns.
template <class Text>
[[nodiscard]] CStage c_then(CSource<Text>& c, const CStage& first, const CStage& second) {
  CStage shape = c_with_inputs(c, second, first.outputs);
  shape.inputs = first.inputs;

  return c.stage("steps", shape, R"(
  @real between[$size];
  $first(x, between);
  return $second(between, y);)",
                 {{"size", first.outputs}, {"first", first.name}, {"second", shape.name}});
}

/// y = W x + b
template <class Text>
[[nodiscard]] CStage c_affine(CSource<Text>& c, const RowMatrix<double>& w,
                              const std::vector<double>& b) {
  return c.stage("linear", {.inputs = w.cols(), .outputs = w.rows()}, R"(
  const @real* w = $w;
  for (long i = 0; i < $rows; ++i) {
    @real sum = 0;
    for (long j = 0; j < $cols; ++j) sum += *w++ * x[j];
    y[i] = sum + $b[i];
  }
  return 0;)",
                 {{"w", c.table("weights", w)},
                  {"b", c.table("intercepts", b)},
                  {"rows", w.rows()},
                  {"cols", w.cols()}});
}

/// The name of a function for piecewise linear interpolation, which is constant beyond the knots t.
/// With the values v, and the i that bisection finds for t_i <= x < t_(i+1),
///
///     f(x) = v_i + (v_(i+1) - v_i) (x - t_i) / (t_(i+1) - t_i)
template <class Text>
[[nodiscard]] Text c_interpolate(CSource<Text>& c) {
  return c.shared("interpolate", R"(
static inline @real @interpolate(const @real* knots, const @real* values, long count, @real x) {
  long low = 0;
  long high = count - 1;
  if (x < knots[low]) return values[low];
  if (x >= knots[high]) return values[high];
  while (high - low > 1) {
    const long middle = (low + high) / 2;
    if (knots[middle] <= x) low = middle; else high = middle;
  }
  return values[low] + (values[high] - values[low]) * ((x - knots[low]) / (knots[high] - knots[low]));
}
)");
}

/// Throws if a header in float could not resolve a feature that varies by `spread` around `offset`.
/// The library subtracts the offset in double, but such a header gets its features already rounded.
template <class Text>
void require_digits(const CSource<Text>& c, Index feature, double offset, double spread) {
  constexpr double most_spreads = 1e4;  // Then float resolves a thousandth of the spread.
  if (!c.is_float() || spread == 0 || std::abs(offset) <= most_spreads * std::abs(spread)) return;
  throw InvalidParameter("feature ", feature + 1, " varies by about ", static_cast<float>(spread),
                         " around ", static_cast<float>(offset),
                         ", which a C header in float cannot resolve; subtract a constant from "
                         "it, or train in double");
}

/// A scaler: each feature's `ColumnScale`, and then its `ColumnCurve` if it has one.
template <class Text>
[[nodiscard]] CStage c_scaler(CSource<Text>& c, const ColumnMaps& maps) {
  std::vector<double> scales;
  for (const ColumnScale& column : maps.columns()) {
    require_digits(c, std::ssize(scales) / 3, column.origin, column.unit);
    scales.insert(scales.end(), {column.origin, 1 / column.unit, column.base});
  }
  // The curves lie end to end in two tables, with that of feature j from `starts[j]` on.
  std::vector<double> limits;
  std::vector<double> knots;
  std::vector<double> values;
  std::vector<Index> starts{0};
  for (const ColumnCurve& curve : maps.curves()) {
    if (!curve.knots.empty())
      require_digits(c, std::ssize(limits), curve.knots[0], curve.knots.back() - curve.knots[0]);
    limits.push_back(curve.limit);
    knots.insert(knots.end(), curve.knots.begin(), curve.knots.end());
    values.insert(values.end(), curve.values.begin(), curve.values.end());
    starts.push_back(std::ssize(knots));
  }
  Text curve;
  if (!knots.empty()) {
    // y_j = the piecewise linear rank of y_j
    curve = c.fill(R"(
    const long first = $starts[j];
    const long count = $starts[j + 1] - first;
    if (count > 0) y[j] = $interpolate($knots + first, $values + first, count, y[j]);)",
                   {{"starts", c.integers("first_knots", starts)},
                    {"knots", c.table("knots", knots)},
                    {"values", c.table("ranks", values)},
                    {"interpolate", c_interpolate(c)}});
  } else if (!limits.empty()) {
    // Smooth clipping, y_j / sqrt(1 + (y_j / limit_j)^2). With `hypot` the square cannot overflow.
    curve = c.fill(R"(
    if ($limits[j] > 0) y[j] /= $hypot(1, y[j] / $limits[j]);)",
                   {{"limits", c.table("limits", limits)}});
  }
  const Index d = std::ssize(maps.columns());
  // y_j = (x_j - origin_j) / unit_j + base_j, followed by the curve
  return c.stage("scale", {.inputs = d, .outputs = d}, R"(
  const @real* scale = $scales; /* an origin, a factor and a base for each feature */
  for (long j = 0; j < $d; ++j, scale += 3) {
    y[j] = (x[j] - scale[0]) * scale[1] + scale[2];$curve
  }
  return 0;)",
                 {{"scales", c.table("scales", scales)}, {"d", d}, {"curve", curve}});
}

/// From the units that a regressor was trained in to the user's:
///
///     y_i = unit_i x_i + offset_i,   or max(0, exp(that) - log_shift) for logarithmic targets
template <class Text>
[[nodiscard]] CStage c_to_user_units(CSource<Text>& c, const TargetUnits& units) {
  std::vector<double> scales;
  for (const ColumnScale& y : units.scaler.columns())
    scales.insert(scales.end(), {y.unit, y.undo(0)});
  const Text logarithm = !units.log_shift ? ""
                                          : c.fill(R"(
    y[i] = $exp(y[i]) - $shift;
    if (y[i] < 0) y[i] = 0;)",
                                                   {{"shift", *units.log_shift}});
  const Index count = units.scaler.feature_count();
  return c.stage(
      "unscale", {.inputs = count, .outputs = count}, R"(
  for (long i = 0; i < $count; ++i) {
    y[i] = x[i] * $scales[2 * i] + $scales[2 * i + 1];$logarithm
  }
  return 0;)",
      {{"scales", c.table("target_scales", scales)}, {"count", count}, {"logarithm", logarithm}});
}

/// The kernel expansion f_o(x) = sum_i c_io k(x_i, x) + b_o, where `kernel` names the C function
/// for k. Each kernel value is computed once for all outputs. `DualSolution` explains the groups.
template <class Text>
[[nodiscard]] CStage c_expansion(CSource<Text>& c, const Text& kernel,
                                 const RowMatrix<double>& samples, const DualSolution& f) {
  const Index outputs = std::ssize(f.intercepts);
  return c.stage("expansion", {.inputs = samples.cols(), .outputs = outputs}, R"(
  const @real* sample = $samples;
  const @real* coefficient = $coefficients;
  for (long o = 0; o < $outputs; ++o) y[o] = $intercepts[o];
  /* The samples come in groups, each of which feeds some of the outputs. */
  for (long group = 0; group < $groups; ++group) {
    const long* fed = $fed + group * $columns;
    for (long i = 0; i < $sizes[group]; ++i, sample += $d) {
      const @real k = $kernel(sample, x, 1);
      for (long j = 0; j < $columns; ++j) y[fed[j]] += *coefficient++ * k;
    }
  }
  return 0;)",
                 {{"samples", c.table("support_vectors", samples)},
                  {"coefficients", c.table("coefficients", f.coefficients)},
                  {"intercepts", c.table("intercepts", f.intercepts)},
                  {"fed", c.integers("group_outputs", f.outputs)},
                  {"sizes", c.integers("group_sizes", f.group_sizes)},
                  {"groups", std::ssize(f.group_sizes)},
                  {"columns", f.coefficients.cols()},
                  {"outputs", outputs},
                  {"d", samples.cols()},
                  {"kernel", kernel}});
}

/// y = sum_i weight_i part_i(x), for weights whose sum is 1. The parts have the same outputs, and
/// none may read more inputs than the first.
template <class Text>
[[nodiscard]] CStage c_mean(CSource<Text>& c, const std::vector<CStage>& parts,
                            const std::vector<double>& weights) {
  const Index outputs = parts[0].outputs;
  Text terms;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].outputs != outputs)
      throw InvalidParameter("the members of the ensemble have different numbers of outputs");
    terms += c.fill(R"(
  $part(x, part);
  for (long o = 0; o < $outputs; ++o) y[o] += $weight * part[o];)",
                    {{"part", parts[i].name}, {"outputs", outputs}, {"weight", weights[i]}});
  }
  return c.stage("mean", {.inputs = parts[0].inputs, .outputs = outputs}, R"(
  @real part[$outputs];
  for (long o = 0; o < $outputs; ++o) y[o] = 0;$terms
  return 0;)",
                 {{"outputs", outputs}, {"terms", terms}});
}

}  // namespace kmlp::detail
