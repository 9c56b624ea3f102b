#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/detail/util/finite.hpp>
#include <kmlp/detail/util/random.hpp>
#include <kmlp/kernels/detail/data_scale.hpp>
#include <kmlp/neural/detail/data_statistics.hpp>
#include <kmlp/neural/detail/kernel_shape.hpp>
#include <kmlp/neural/detail/passes.hpp>
#include <utility>
#include <vector>

/// The size of a network, the length of its training, and its initial weights.
namespace kmlp::detail {

/// The constants of the defaults, for n rows and H hidden units. They are empirical: they were
/// chosen by cross-validation on 20 data sets, as docs/kernel-mlp.md describes.
namespace initial {
/// H = units_per_root sqrt(n), within these bounds.
inline constexpr double units_per_root = 4;
inline constexpr Index fewest_units = 128;
inline constexpr Index most_units = 512;
/// The cross-entropy gets epochs_times_root / sqrt(n) epochs, within these bounds.
inline constexpr double epochs_times_root = 2000;
inline constexpr double fewest_epochs = 25;
inline constexpr double most_epochs = 1000;
/// The squared error gets so many times as many.
inline constexpr double squared_error_epochs = 2.5;

/// A centre for which no row is left lies about so many standard deviations from a used one.
inline constexpr double centre_jitter = 0.3;
/// A unit's radius holds radius_rows_per_root sqrt(n) rows, so that more rows allow finer detail.
inline constexpr double radius_rows_per_root = 5;
/// But it holds at least least_coverage n / H rows, so that the units still cover the data.
inline constexpr double least_coverage = 4;
/// And it holds at most this share of the rows.
inline constexpr double largest_radius_share = 0.5;

/// A random bias, and the random weights of an output, have this share of the kernel's reach.
inline constexpr double share_of_reach = 0.5;
/// A hidden kernel of the distance adapts to so many times the variance of the hidden activations.
inline constexpr double hidden_kernel_breadth = 2;
/// The weight of a row with a low target in an output's centre. It matters only if all rows are so.
inline constexpr double low_target_weight = 1e-6;
/// The values of a bounded hidden kernel are mapped to so many times the range that is needed.
inline constexpr double range_margin = 2;
/// A saturating activation needs logits from minus this to plus this.
inline constexpr double largest_logit = 5;
}  // namespace initial

[[nodiscard]] inline Index hidden_units_for(const KernelMLPOptions& options, Index rows,
                                            Index features) {
  if (options.hidden_units) return *options.hidden_units;
  // The paper has H = 2 (d + 1).
  if (options.initialization == Initialization::unit_length) return 2 * (features + 1);
  const Index units = std::lround(initial::units_per_root * std::sqrt(rows));
  return std::clamp(units, initial::fewest_units, initial::most_units);
}

[[nodiscard]] inline int epochs_for(const KernelMLPOptions& options, Index rows) {
  if (options.epochs) return *options.epochs;
  const double epochs = std::clamp(initial::epochs_times_root / std::sqrt(rows),
                                   initial::fewest_epochs, initial::most_epochs);
  const bool is_softmax = options.output_activation == Activation::softmax;
  return static_cast<int>(is_softmax ? epochs : initial::squared_error_epochs * epochs);
}

/// Rows of the given length, in uniformly distributed directions.
template <class Scalar>
[[nodiscard]] RowMatrix<Scalar> random_rows(Index rows, Index cols, double length, Random& random) {
  RowMatrix<Scalar> weights(rows, cols);
  std::vector<double> direction(static_cast<std::size_t>(cols));
  for (Index row = 0; row < rows; ++row) {
    double squared_length = 0;
    for (double& value : direction) {
      value = random.normal();
      squared_length += value * value;
    }
    for (Index j = 0; j < cols; ++j)
      weights(row, j) = static_cast<Scalar>(length * direction[j] / std::sqrt(squared_length));
  }
  return weights;
}

/// Weights (1, x) for randomly chosen samples x.
template <class Scalar>
[[nodiscard]] RowMatrix<Scalar> centres_on_samples(const DataStatistics<Scalar>& data, Index units,
                                                   Random& random) {
  const Index rows = data.samples.rows();
  RowMatrix<Scalar> weights(units, data.samples.cols() + 1);
  for (Index unit = 0; unit < units; ++unit) {
    weights(unit, 0) = 1;
    for (Index j = 0; j < data.samples.cols(); ++j) {
      const double shift =
          unit < rows ? 0 : initial::centre_jitter * data.features[j].deviation * random.normal();
      weights(unit, j + 1) = data.samples(unit % rows, j) + static_cast<Scalar>(shift);
    }
  }
  return weights;
}

/// For each centre, the squared radius of the ball around it that holds a share of the probes.
template <class Scalar>
[[nodiscard]] std::vector<double> squared_radii(const RowMatrix<Scalar>& centres,
                                                const DataStatistics<Scalar>& data,
                                                FunctionRef<void()> check) {
  using Point = Eigen::Map<const ColumnVector<Scalar>>;
  const Index features = data.samples.cols();
  const double share =
      std::min(initial::largest_radius_share,
               std::max(initial::radius_rows_per_root / std::sqrt(data.rows),
                        initial::least_coverage / static_cast<double>(centres.rows())));
  std::vector<double> radii;
  std::vector<double> distances;
  for (Index unit = 0; unit < centres.rows(); ++unit) {
    check();
    const Point centre(&centres(unit, 1), features);
    distances.clear();
    for (Index row = data.first_probe(); row < data.samples.rows(); ++row) {
      const Point probe(&data.samples(row, 0), features);
      const auto distance = static_cast<double>((centre - probe).squaredNorm());
      if (distance > 0) distances.push_back(distance);
    }
    if (distances.empty()) distances.push_back(data.total_variance(data.features));
    const auto rank = static_cast<Index>(share * static_cast<double>(distances.size()));
    std::nth_element(distances.begin(), distances.begin() + rank, distances.end());
    radii.push_back(distances[rank]);
  }
  return radii;
}

/// Random hyperplanes through the data, for which w.x has a standard deviation of about `reach`.
template <class Scalar>
[[nodiscard]] RowMatrix<Scalar> random_hyperplanes(const DataStatistics<Scalar>& data, Index units,
                                                   double reach, Random& random,
                                                   FunctionRef<void()> check) {
  const double deviation = reach / std::sqrt(data.total_variance(data.features));
  RowMatrix<Scalar> weights(units, data.samples.cols() + 1);
  for (Index unit = 0; unit < units; ++unit) {
    check();
    // The bias is a random offset, minus w.(the mean sample).
    double bias = reach * random.normal() * initial::share_of_reach;
    for (Index j = 0; j < data.samples.cols(); ++j) {
      const double weight = deviation * random.normal();
      weights(unit, j + 1) = static_cast<Scalar>(weight);
      bias -= weight * data.features[j].mean;
    }
    weights(unit, 0) = static_cast<Scalar>(bias);
  }
  return weights;
}

/// For each output, the mean of the inputs `theta` of the probes whose target is above average. The
/// bias, which sets the height of the peak, is moved off the constant 1, where it has no gradient.
template <class Scalar>
[[nodiscard]] RowMatrix<Scalar> output_centres(const RowMatrix<Scalar>& theta,
                                               const DataStatistics<Scalar>& data, double reach) {
  RowMatrix<Scalar> centres(data.targets.cols(), theta.cols());
  for (Index i = 0; i < centres.rows(); ++i) {
    std::vector<double> weights;
    for (Index row = data.first_probe(); row < data.samples.rows(); ++row) {
      const bool is_high = data.targets(row, i) > data.outputs[i].mean;
      weights.push_back(is_high ? 1 : initial::low_target_weight);
    }
    const std::vector<ColumnSummary> columns = summarize_columns<Scalar>(theta, weights);
    for (Index h = 0; h < centres.cols(); ++h) centres(i, h) = static_cast<Scalar>(columns[h].mean);
    centres(i, 0) += static_cast<Scalar>(reach * initial::share_of_reach);
  }
  return centres;
}

/// Whether the argument of an activation is in the units of the targets, and not a logit.
[[nodiscard]] inline bool is_in_target_units(Activation activation) {
  return activation == Activation::identity || activation == Activation::relu;
}

/// A gain and an offset for each output, which map a kernel's values to what the activation needs.
template <class Scalar>
[[nodiscard]] RowMatrix<Scalar> output_gains(const KernelShape& shape, Activation activation,
                                             const std::vector<ColumnSummary>& targets) {
  const ColumnSummary logits{0, 1, -initial::largest_logit, initial::largest_logit};
  RowMatrix<Scalar> gains(std::ssize(targets), 2);
  for (Index i = 0; i < gains.rows(); ++i) {
    const ColumnSummary& needed = is_in_target_units(activation) ? targets[i] : logits;
    double gain = needed.deviation;
    double offset = needed.mean - gain * shape.at_zero;
    if (shape.is_bounded) {
      gain = initial::range_margin * (needed.most - needed.least) / (shape.high - shape.low);
      offset = (needed.least + needed.most - gain * (shape.low + shape.high)) / 2;
    } else {
      // The kernel may still be bounded on one side, as an even power is.
      offset = std::min(offset, needed.least - needed.deviation - gain * shape.low);
      offset = std::max(offset, needed.most + needed.deviation - gain * shape.high);
    }
    gains(i, 0) = static_cast<Scalar>(gain);
    gains(i, 1) = static_cast<Scalar>(offset);
  }
  return gains;
}

/// The scale to which the kernel of an output layer adapts, for the probes' inputs `theta`.
template <class Scalar>
[[nodiscard]] DataScale output_kernel_scale(const RowMatrix<Scalar>& theta) {
  return {initial::hidden_kernel_breadth * scale_of(MatrixView<Scalar>(theta), {}).variance};
}

/// An output layer for a kernel of that shape, and for the probes' inputs `theta`.
template <class Scalar>
[[nodiscard]] OutputLayer<Scalar> output_layer_from_data(const KernelShape& shape,
                                                         const DataStatistics<Scalar>& data,
                                                         const RowMatrix<Scalar>& theta,
                                                         Activation activation, Index lanes,
                                                         Random& random) {
  const Index outputs = data.targets.cols();
  if (shape.is_linear) {
    // The layer starts with the best constant answer.
    RowMatrix<Scalar> weights = RowMatrix<Scalar>::Zero(outputs, theta.cols());
    if (is_in_target_units(activation)) {
      for (Index i = 0; i < outputs; ++i) weights(i, 0) = static_cast<Scalar>(data.outputs[i].mean);
    }
    return {weights, activation, lanes};
  }
  const double length = shape.reach * initial::share_of_reach;
  OutputLayer<Scalar> layer(shape.is_local
                                ? output_centres(theta, data, shape.reach)
                                : random_rows<Scalar>(outputs, theta.cols(), length, random),
                            activation, lanes);
  layer.add_gains(output_gains<Scalar>(shape, activation, data.outputs));
  return layer;
}

/// A hidden layer that suits the input kernel, and the passes with that kernel chosen.
template <class Scalar>
[[nodiscard]] std::pair<HiddenLayer<Scalar>, SharedPasses<Scalar>> hidden_layer_from_data(
    ChooseKernel<Scalar> choose, const DataStatistics<Scalar>& data, Index units,
    const KernelMLPOptions& options, Random& random, FunctionRef<void()> check) {
  SharedPasses<Scalar> passes = choose(KernelRole::input, [] { return DataScale{}; });
  const KernelShape shape = shape_of(*passes, KernelRole::input, data.samples.cols() + 1);
  const Activation activation = options.hidden_activation.value_or(shape.activation());

  // A kernel of the dot product keeps the scale 1, and the weights adapt to the data instead.
  if (!shape.is_local) {
    return {
        {random_hyperplanes(data, units, shape.reach, random, check), activation, passes->lanes()},
        passes};
  }

  // A kernel of the distance adapts to the geometric mean of the units' squared radii.
  const RowMatrix<Scalar> centres = centres_on_samples(data, units, random);
  const std::vector<double> radii = squared_radii(centres, data, check);
  double log_sum = 0;
  for (const double radius : radii) log_sum += std::log(radius);
  const double typical = std::exp(log_sum / static_cast<double>(units));
  if (!is_finite(typical)) throw InvalidData("the distances between rows overflow; scale them");
  passes = choose(KernelRole::input, [&] { return DataScale{typical}; });

  HiddenLayer<Scalar> layer(centres, activation, passes->lanes());
  const bool has_own_widths =
      options.widths == Widths::per_unit || options.widths == Widths::per_unit_and_feature;
  if (has_own_widths && passes->has_widths())
    layer.set_distance_scales([&](Index h) { return typical / radii[h - 1]; });
  return {std::move(layer), passes};
}

template <class Scalar>
struct InitialNetwork {
  Network<Scalar> network;
  SharedPasses<Scalar> passes;
};

/// `Initialization::from_data`. Here and below, `options` must have its output activation and its
/// widths set. `check` may throw to stop.
template <class Scalar>
[[nodiscard]] InitialNetwork<Scalar> network_from_data(ChooseKernel<Scalar> choose,
                                                       const DataStatistics<Scalar>& data,
                                                       Index units, const KernelMLPOptions& options,
                                                       Random& random, FunctionRef<void()> check) {
  auto [hidden, first_passes] = hidden_layer_from_data(choose, data, units, options, random, check);

  RowMatrix<Scalar> theta(data.samples.rows() - data.first_probe(), units + 1);
  Workspace<Scalar> work(hidden);
  for (Index row = 0; row < theta.rows(); ++row) {
    check();
    first_passes->hidden_activations(hidden, &data.samples(data.first_probe() + row, 0), 1, work,
                                     &theta(row, 0));
  }

  const SharedPasses<Scalar> passes =
      choose(KernelRole::hidden, [&] { return output_kernel_scale(theta); });
  const KernelShape shape = shape_of(*passes, KernelRole::hidden, units + 1);
  return {{std::move(hidden), output_layer_from_data(shape, data, theta, *options.output_activation,
                                                     passes->lanes(), random)},
          passes};
}

/// The scale of a kernel between a random unit vector w and inputs x of that mean squared length:
/// the mean of |w - x|^2 / 2, and the standard deviation of w.x.
[[nodiscard]] inline DataScale scale_against_unit_weights(double squared_length, Index size) {
  return {.variance = (squared_length + 1) / 2,
          .dot_product = std::sqrt(squared_length / static_cast<double>(size))};
}

/// `Initialization::unit_length`, the paper's: every weight vector is random, and has the length 1.
template <class Scalar>
[[nodiscard]] InitialNetwork<Scalar> network_of_unit_length(ChooseKernel<Scalar> choose,
                                                            const DataStatistics<Scalar>& data,
                                                            Index units,
                                                            const KernelMLPOptions& options,
                                                            Random& random) {
  const Index inputs = data.samples.cols() + 1;
  const auto hidden_weights = random_rows<Scalar>(units, inputs, 1, random);
  const auto output_weights = random_rows<Scalar>(data.targets.cols(), units + 1, 1, random);
  choose(KernelRole::input, [&] {
    double squared_length = 1;
    for (const ColumnSummary& column : data.features)
      squared_length += column.deviation * column.deviation + column.mean * column.mean;
    return scale_against_unit_weights(squared_length, inputs);
  });
  const SharedPasses<Scalar> passes = choose(KernelRole::hidden, [&] {
    // Logistic units start near 1/2, so |theta|^2 is about 1 + H / 4.
    return scale_against_unit_weights(1 + static_cast<double>(units) / 4, units + 1);
  });
  const Activation activation =
      options.hidden_activation.value_or(shape_of(*passes, KernelRole::input, inputs).activation());
  return {{{hidden_weights, activation, passes->lanes()},
           {output_weights, *options.output_activation, passes->lanes()}},
          passes};
}

}  // namespace kmlp::detail
