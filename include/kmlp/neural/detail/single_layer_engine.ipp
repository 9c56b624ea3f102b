#pragma once
#include <algorithm>
#include <kmlp/detail/model/one_row.hpp>
#include <kmlp/detail/util/threads.hpp>
#include <kmlp/neural/detail/class_coding.hpp>
#include <kmlp/neural/detail/epochs.hpp>
#include <kmlp/neural/detail/initialization.hpp>
#include <kmlp/neural/detail/single_layer_engine.hpp>
#include <optional>
#include <utility>

namespace kmlp::detail {

/// A row (1, x) for each sample x.
template <class Scalar>
[[nodiscard]] RowMatrix<Scalar> with_leading_ones(const RowMatrix<Scalar>& samples) {
  RowMatrix<Scalar> inputs(samples.rows(), samples.cols() + 1);
  for (Index row = 0; row < samples.rows(); ++row) {
    inputs(row, 0) = 1;
    std::copy_n(&samples(row, 0), samples.cols(), &inputs(row, 1));
  }
  return inputs;
}

/// The layer starts as a network's output layer would on these `inputs`, but it has no activation.
/// With a linear kernel it starts from w = 0, as the textbook rules do.
template <class Scalar>
[[nodiscard]] OutputLayer<Scalar> initial_single_layer(const SingleLayerPasses<Scalar>& passes,
                                                       const DataStatistics<Scalar>& data,
                                                       const RowMatrix<Scalar>& inputs,
                                                       LearningRule rule, Random& random) {
  const Index size = inputs.cols();
  const KernelShape shape = shape_of<Scalar>(
      [&](const Scalar* w, const Scalar* x) { return passes.kernel_value(w, x, size); }, size);
  // The gains give an Adaline the range of its targets, and a perceptron that of logits.
  const Activation range =
      rule == LearningRule::adaline ? Activation::identity : Activation::softmax;
  OutputLayer<Scalar> layer =
      output_layer_from_data(shape, data, inputs, range, passes.lanes(), random);
  layer.activation = Activation::identity;
  if (shape.is_linear) std::fill(layer.weights.begin(), layer.weights.end(), Scalar{0});
  return layer;
}

template <class Scalar>
FitReport SingleLayerEngine<Scalar>::train(const Matrix& samples, const Matrix& targets,
                                           std::vector<int> classes, const FitControl& control,
                                           Choose choose) {
  const Monitor monitor(control);
  check_training_samples(samples);
  check_targets(targets, samples.rows());
  control.sample_weights.validate(samples.rows());
  options.validate();

  // The kernel, the first weights, and the usual |dy/dw|^2 that the learning rate follows from.
  const DataStatistics<Scalar> data(samples, targets, control.sample_weights, 0, options.seed);
  const RowMatrix<Scalar> inputs = with_leading_ones(data.samples);
  const SharedLayerPasses<Scalar> passes = choose([&] { return output_kernel_scale(inputs); });
  Random random{options.seed};
  OutputLayer<Scalar> layer = initial_single_layer(*passes, data, inputs, rule_, random);
  Workspace<Scalar> work(layer);
  const double sum =
      passes->sum_of_squared_gradients(layer, data.samples.data(), data.samples.rows(), work);
  const double usual_squared_gradient = sum > 0 ? sum / static_cast<double>(inputs.rows()) : 1;

  // One pass over the rows, which returns their mean loss. Without a step size it only measures. An
  // interruption ends it after a run of rows, and the mean is then of those so far.
  constexpr Index tasks_between_checks = 4;
  const Index run_length = tasks_between_checks * rows_per_task(layer.size());
  std::vector<Visit> visits = visits_for(control.sample_weights, samples.rows());
  std::optional<FitStatus> cut_short;
  const auto run_pass = [&](const std::optional<SingleLayerStepSize>& eta = {}) {
    double loss = 0;
    double weight = 0;
    for (Index first = 0; first < std::ssize(visits); first += run_length) {
      if (first > 0 && monitor.interruption()) {
        cut_short = monitor.interruption();
        break;
      }
      const auto run =
          std::span(visits).subspan(first, std::min(run_length, std::ssize(visits) - first));
      loss += passes->train(layer, {samples, targets}, run, rule_, eta, work);
      weight += total_weight(run);
    }
    return loss / weight;
  };
  const double diverged_loss = divergence_factor * (1 + run_pass());
  const auto checked = [&](double loss) {
    if (loss < diverged_loss && all_finite(layer.weights)) return loss;
    throw NumericalError(
        "training diverged; lower learning_rate, or scale the data with standardized()");
  };

  std::vector<double> curve;
  const auto run_epoch = [&](Index epoch) -> std::optional<double> {
    if (monitor.interruption()) return std::nullopt;
    if (options.order == PatternOrder::shuffled) random.shuffle(visits);
    const SingleLayerStepSize eta{
        .given = options.learning_rate,
        .schedule_factor = 1 - static_cast<double>(epoch) / options.epochs,
        .usual_squared_gradient = usual_squared_gradient};
    return curve.emplace_back(checked(run_pass(eta)));
  };
  // An epoch's mean loss was taken while the weights moved, so it only prompts the real test.
  const auto has_converged = [&](Index, double loss) {
    return loss <= options.tolerance && run_pass() <= options.tolerance;
  };
  FitReport report = run_epochs(options.epochs, monitor, run_epoch, has_converged);
  report.objective = checked(run_pass());
  report.status = cut_short.value_or(report.status);
  report.seconds = monitor.seconds();
  fitted_ = std::make_shared<const Fitted>(
      Fitted{std::move(layer), passes, std::move(classes), std::move(curve)});
  return report;
}

template <class Scalar>
FitReport SingleLayerEngine<Scalar>::fit(const Matrix& samples, const Matrix& targets,
                                         const FitControl& control, Choose choose) {
  return train(samples, targets, {}, control, choose);
}

template <class Scalar>
FitReport SingleLayerEngine<Scalar>::fit_labels(const Matrix& samples,
                                                const VectorView<double>& labels,
                                                const FitControl& control, Choose choose) {
  const std::vector<int> found =
      find_classes(checked_labels(samples, labels, control.sample_weights), control.sample_weights);
  return train(samples, one_against_rest<Scalar>(labels, found), found, control, choose);
}

template <class Scalar>
extend::SearchSpace SingleLayerEngine<Scalar>::search_space(const Matrix& samples,
                                                            const MatrixView<double>& targets,
                                                            const SampleWeights& weights,
                                                            Choose choose) const {
  const DataStatistics<Scalar> data(samples, targets, weights, 0, 0);
  choose([&] { return output_kernel_scale(with_leading_ones(data.samples)); });
  extend::SearchSpace space{.full_effort = static_cast<double>(options.epochs)};
  if (options.learning_rate) {
    space.axes.push_back(
        {.parameter = "learning_rate", .centre = *options.learning_rate, .is_refined = false});
  }
  return space;
}

template <class Scalar>
RowMatrix<Scalar> SingleLayerEngine<Scalar>::predict(const Matrix& samples) const {
  // A rough count, which includes copying the row and applying the kernel.
  constexpr Index operations_per_weight = 4;
  check_queries(samples, layer().inputs - 1);
  RowMatrix<Scalar> outputs(samples.rows(), layer().outputs);
  const auto predict_range = [&](Index first, Index last) {
    Workspace<Scalar> work(layer());
    fitted_->passes->predict(layer(), samples.row_data(first), last - first, work,
                             &outputs(first, 0));
  };
  ThreadTeam(options.threads)
      .for_each_range(samples.rows(), rows_per_task(operations_per_weight * layer().size()),
                      predict_range);
  check_predictions(outputs.data(), outputs.size());
  return outputs;
}

template <class Scalar>
ColumnVector<Scalar> SingleLayerEngine<Scalar>::predict_one(const Vector& x) const {
  ColumnVector<Scalar> outputs(layer().outputs);
  predict_one(x, span_of(outputs));
  return outputs;
}

template <class Scalar>
void SingleLayerEngine<Scalar>::predict_one(const Vector& x, std::span<Scalar> outputs) const {
  check_vector("x", x, layer().inputs - 1);
  check_room(std::ssize(outputs), layer().outputs);
  Arena arena;
  Workspace<Scalar> work(layer(), &arena);
  fitted_->passes->predict(layer(), x.data(), 1, work, outputs.data());
  check_predictions(outputs.data(), std::ssize(outputs));
}

template <class Scalar>
ColumnVector<int> SingleLayerEngine<Scalar>::predict_labels(const Matrix& samples) const {
  return winning_classes(classes(), predict(samples));
}

template <class Scalar>
int SingleLayerEngine<Scalar>::predict_label(const Vector& x) const {
  SmallBuffer<Scalar> buffer;
  const std::span<Scalar> y = buffer.span(layer().outputs);
  predict_one(x, y);
  return winning_class(classes(), y.data(), std::ssize(y));
}

template <class Scalar>
void SingleLayerEngine<Scalar>::save(const StateWriter& out) const {
  out("options", options);
  out("weights", layer().weight_rows());
  out("gains", layer().gain_rows());
  out("loss_curve", loss_curve());
  if (rule_ == LearningRule::perceptron) out("classes", classes());
}

template <class Scalar>
void SingleLayerEngine<Scalar>::load(const StateReader& in, SharedLayerPasses<Scalar> passes) {
  in("options", options);
  options.validate();
  const auto weights = in.get<RowMatrix<Scalar>>("weights");
  const auto gains = in.get<RowMatrix<Scalar>>("gains");
  in.require(weights.rows() > 0 && weights.cols() > 1, "has a matrix of the wrong shape");
  in.require(gains.rows() == weights.rows() && gains.cols() == 2,
             "has gains that do not fit its outputs");
  Fitted loaded{{weights, Activation::identity, passes->lanes()}, passes};
  loaded.layer.add_gains(gains);
  in("loss_curve", loaded.loss_curve);
  if (rule_ == LearningRule::perceptron) {
    in("classes", loaded.classes);
    in.require(outputs_fit_classes(weights.rows(), loaded.classes),
               "has classes that do not fit its outputs");
  }
  fitted_ = std::make_shared<const Fitted>(std::move(loaded));
}

}  // namespace kmlp::detail
