#pragma once
#include <algorithm>
#include <kmlp/detail/util/heartbeat.hpp>
#include <kmlp/detail/util/memory.hpp>
#include <kmlp/detail/util/small_buffer.hpp>
#include <kmlp/neural/detail/checks.hpp>
#include <kmlp/neural/detail/class_coding.hpp>
#include <kmlp/neural/detail/default_rates.hpp>
#include <kmlp/neural/detail/initialization.hpp>
#include <kmlp/neural/detail/learner_state.hpp>
#include <kmlp/neural/detail/map/initial_map.hpp>
#include <kmlp/neural/detail/network_engine.hpp>
#include <kmlp/neural/detail/network_prediction.ipp>
#include <kmlp/neural/detail/streaming.hpp>
#include <kmlp/neural/detail/training.hpp>
#include <kmlp/neural/detail/trial_fits.hpp>
#include <kmlp/neural/detail/wild_rows.hpp>
#include <utility>

namespace kmlp::detail {

template <class Scalar>
NetworkEngine<Scalar>::NetworkEngine(Task task, std::string_view name,
                                     const KernelMLPOptions& given)
    : options(given), task_(task), name_(name) {}

template <class Scalar>
NetworkEngine<Scalar>::NetworkEngine(const NetworkEngine& other)
    : options(other.options),
      task_(other.task_),
      name_(other.name_),
      classes_(other.classes_),
      learner_(other.learner_ ? std::make_unique<Learner<Scalar>>(*other.learner_) : nullptr) {}

template <class Scalar>
NetworkEngine<Scalar>& NetworkEngine<Scalar>::operator=(const NetworkEngine& other) {
  if (this != &other) *this = NetworkEngine(other);
  return *this;
}

template <class Scalar>
NetworkEngine<Scalar>::NetworkEngine(NetworkEngine&&) noexcept = default;
template <class Scalar>
NetworkEngine<Scalar>& NetworkEngine<Scalar>::operator=(NetworkEngine&&) noexcept = default;
template <class Scalar>
NetworkEngine<Scalar>::~NetworkEngine() = default;

// Training. It works on a new or copied `Learner`, which replaces the old one at the end.

template <class Scalar>
FitReport NetworkEngine<Scalar>::fit(const Matrix& samples, const Matrix& targets,
                                     const FitControl& control, Choose choose) {
  return fit_weighted(samples, targets, control.sample_weights, control, choose);
}

template <class Scalar>
FitReport NetworkEngine<Scalar>::fit_weighted(const Matrix& samples, const Matrix& targets,
                                              const SampleWeights& weights,
                                              const FitControl& control, Choose choose) {
  const Monitor monitor(control);
  check_training_set(samples, targets, weights);
  const TrainingRows rows = hold_out(weights, samples.rows(), options);
  const Index count = std::ssize(rows.training.positive_rows(samples.rows()));
  auto trained = start(samples, targets, rows.training, count, choose, &monitor);
  const Overfitting trials =
      run_trial_fits(*trained, samples, targets, rows.training, resolved_options(), monitor);
  const FitReport report =
      NetworkTrainer<Scalar>(*trained, samples, targets, rows, options, monitor).fit(trials);
  learner_ = std::move(trained);
  return report;
}

template <class Scalar>
std::unique_ptr<Learner<Scalar>> NetworkEngine<Scalar>::start(const Matrix& samples,
                                                              const Matrix& targets,
                                                              const SampleWeights& weights,
                                                              Index rows, Choose choose,
                                                              const Monitor* monitor) const {
  const KernelMLPOptions resolved = resolved_options();
  const bool is_from_data = resolved.initialization == Initialization::from_data;
  if (rows == 0 && is_from_data) check_first_patterns(samples);

  // Each unit has weights in both layers and a value for each probe, in up to four copies.
  constexpr double copies = 4;
  const Index units = hidden_units_for(resolved, rows, samples.cols());
  const Index per_unit = samples.cols() + targets.cols() + DataStatistics<Scalar>::probe_count;
  require_memory(
      copies * sizeof(Scalar) * static_cast<double>(units) * static_cast<double>(per_unit),
      "the network", "lower hidden_units");

  // A start of fewer operations takes a moment, so even an interrupted fit gives a network.
  constexpr Index quick_start = 20'000'000;
  const Index operations =
      samples.rows() * samples.cols() +
      units * (samples.cols() + targets.cols()) * DataStatistics<Scalar>::probe_count;
  std::optional<Heartbeat> heartbeat;
  if (monitor && operations > quick_start) heartbeat.emplace(*monitor, "the network's start");
  const auto check = [&] {
    if (heartbeat) (*heartbeat)();
  };
  check();

  // Chosen rates and their bounds must suit the ordinary rows.
  std::vector<Index> ordinary = weights.positive_rows(samples.rows());
  const std::size_t counted = ordinary.size();
  if (!resolved.learning_rate) {
    drop_wild_rows(targets, ordinary);
    if (rows == 0) drop_wild_rows(samples, ordinary);
  }
  const SampleWeights of_ordinary =
      ordinary.size() < counted ? weights.only(ordinary, samples.rows()) : weights;
  const DataStatistics<Scalar> data(samples, targets, of_ordinary, units, resolved.seed);
  Random random{resolved.seed};
  InitialNetwork<Scalar> first =
      is_from_data ? network_from_data(choose, data, units, resolved, random, check)
                   : network_of_unit_length(choose, data, units, resolved, random);
  auto result = std::make_unique<Learner<Scalar>>(std::move(first.network), first.passes);
  result->rates = default_rates(result->network, *result->passes, data, resolved, rows, check);
  if (!resolved.learning_rate) result->bounds = default_bounds(data);
  result->random = random;
  result->epochs = rows > 0 ? epochs_for(resolved, rows) : 0;
  add_map(*result, samples, targets, of_ordinary, check);
  return result;
}

template <class Scalar>
void NetworkEngine<Scalar>::add_map(Learner<Scalar>& to, const Matrix& samples,
                                    const Matrix& targets, const SampleWeights& weights,
                                    FunctionRef<void()> check) const {
  if (!asks_for_map(options)) return;
  const DataStatistics<Scalar> data(samples, targets, weights, map_constants::rows_for_knots,
                                    options.seed);
  MapLayer<Scalar> map = initial_map(data, options, to.random, check);
  std::vector<MapRate> rates = default_map_rates(map, data, output_activation());
  to.add_map(std::move(map), std::move(rates));
}

template <class Scalar>
FitReport NetworkEngine<Scalar>::partial_fit(const Matrix& samples, const Matrix& targets,
                                             const FitControl& control, Choose choose) {
  return partial_fit_weighted(samples, targets, control.sample_weights, control, choose);
}

template <class Scalar>
FitReport NetworkEngine<Scalar>::partial_fit_weighted(const Matrix& samples, const Matrix& targets,
                                                      const SampleWeights& weights,
                                                      const FitControl& control, Choose choose) {
  const Monitor monitor(control);
  check_training_set(samples, targets, weights);
  if (learner_) check_shapes(samples.cols(), targets.cols());

  // Only the rows' own weights are relative to their mean. Class weights keep their size.
  const SampleWeights& own = control.sample_weights;
  const double mean_weight =
      own.total(samples.rows()) / static_cast<double>(own.positive_rows(samples.rows()).size());
  const TrainingRows rows{.training = weights, .unit = stream_mean_weight_.value_or(mean_weight)};

  auto trained = learner_ ? std::make_unique<Learner<Scalar>>(*learner_)
                          : start(samples, targets, weights, 0, choose, &monitor);
  const FitReport report =
      NetworkTrainer<Scalar>(*trained, samples, targets, rows, options, monitor).partial_fit();
  learner_ = std::move(trained);
  return report;
}

template <class Scalar>
Scalar NetworkEngine<Scalar>::train_pattern(const Vector& x, const Vector& t, Choose choose) {
  check_finite("t", t);
  return train_weighted(x, {t.data(), static_cast<std::size_t>(t.size())}, 1, choose);
}

template <class Scalar>
Scalar NetworkEngine<Scalar>::train_weighted(const Vector& x, std::span<const Scalar> t,
                                             double weight, Choose choose) {
  if (x.size() == 0 || t.empty()) throw InvalidData("the pattern or its target is empty");
  check_finite("x", x);
  check_reachable(t.data(), std::ssize(t), 0, output_activation());
  if (learner_) {
    check_shapes(x.size(), std::ssize(t));
    return learner_->train_pattern(x.data(), t.data(), weight, options.schedule);
  }
  check_options();
  using Row = Eigen::Map<const RowMatrix<Scalar>>;
  auto trained = start(Row(x.data(), 1, x.size()), Row(t.data(), 1, std::ssize(t)), {}, 0, choose);
  const Scalar loss = trained->train_pattern(x.data(), t.data(), weight, options.schedule);
  learner_ = std::move(trained);
  return loss;
}

template <class Scalar>
FitReport NetworkEngine<Scalar>::fit_labels(const Matrix& samples, const VectorView<double>& labels,
                                            const FitControl& control, Choose choose) {
  const std::vector<int> given = checked_labels(samples, labels, control.sample_weights);
  std::vector<int> found = classes_that_count(given, control.sample_weights, options.class_weights);
  const SampleWeights weights = with_class_weights(control.sample_weights, given, options);
  const auto targets = encode_labels<Scalar>(given, found, weights, output_activation());
  const FitReport report = fit_weighted(samples, targets, weights, control, choose);
  classes_ = std::move(found);
  return report;
}

template <class Scalar>
FitReport NetworkEngine<Scalar>::partial_fit_labels(const Matrix& samples,
                                                    const VectorView<double>& labels,
                                                    const FitControl& control, Choose choose) {
  const std::vector<int> given = checked_labels(samples, labels, control.sample_weights);
  std::vector<int> known =
      classes_.empty() ? find_classes(given, control.sample_weights) : classes_;
  const double largest = largest_class_weight(options, known);
  if (!learner_) check_class_weights(options.class_weights, known);
  const SampleWeights weights = with_class_weights(control.sample_weights, given, options, largest);
  const auto targets = encode_labels<Scalar>(given, known, weights, output_activation());
  const FitReport report = partial_fit_weighted(samples, targets, weights, control, choose);
  classes_ = std::move(known);
  return report;
}

template <class Scalar>
Scalar NetworkEngine<Scalar>::train_label(const Vector& x, double label, Choose choose) {
  SmallBuffer<Scalar> buffer;
  Scalar* target = buffer.reserve(std::ssize(classes_));
  encode_label(label, classes_, output_activation(), target);
  const double largest = largest_class_weight(options, classes_);
  if (!learner_) check_class_weights(options.class_weights, classes_);
  const double weight = class_weight(options, static_cast<int>(label)) / largest;
  return train_weighted(x, {target, classes_.size()}, weight, choose);
}

template <class Scalar>
void NetworkEngine<Scalar>::declare_classes(const VectorView<double>& labels) {
  std::vector<int> declared = find_classes(to_labels(labels));
  if (learner_ && declared != classes_) {
    throw InvalidData("the classes of a fitted network cannot change; call fit to start afresh");
  }
  classes_ = std::move(declared);
}

template <class Scalar>
FitReport NetworkEngine<Scalar>::fit(const BatchSource& source, const FitControl& control,
                                     Choose choose) {
  check_options();
  if (options.validation_fraction > 0)
    throw InvalidParameter("validation_fraction needs all rows in memory");
  Stream stream(source, task_, control);
  if (stream.ranks().size() > 1) throw InvalidParameter("a network cannot be sharded over ranks");
  const StreamSummary summary = stream.summarize();

  NetworkEngine trained(task_, name_, options);
  trained.classes_ = summary.classes;
  trained.stream_mean_weight_ = summary.features[0].weight / static_cast<double>(summary.rows);
  const auto train_on = [&](const Dataset& batch, const FitControl& inner) {
    return task_ == Task::classification
               ? trained.partial_fit_labels(batch.features, batch.targets, inner, choose)
               : trained.partial_fit(batch.features, batch.targets, inner, choose);
  };
  const FitReport report =
      train_on_stream(stream, summary.rows, epochs_for(resolved_options(), summary.rows), train_on,
                      [&] { return trained.learner_ != nullptr; });
  classes_ = std::move(trained.classes_);
  learner_ = std::move(trained.learner_);
  return report;
}

template <class Scalar>
void NetworkEngine<Scalar>::set_weights(const Matrix& hidden, const Matrix& output,
                                        SharedPasses<Scalar> passes) {
  if (task_ == Task::classification && output.rows() != std::ssize(classes_)) {
    throw InvalidData("the output weights have ", output.rows(), " rows for ", classes_.size(),
                      " classes; fit or call declare_classes first");
  }
  check_options();
  check_network_weights(hidden, output);
  const Index features = hidden.cols() - 1;
  if (learner_) check_shapes(features, output.rows());
  const Activation activation = options.hidden_activation.value_or(
      shape_of(*passes, KernelRole::input, features + 1).activation());
  const Index lanes = passes->lanes();
  auto result = std::make_unique<Learner<Scalar>>(
      Network<Scalar>{{hidden, activation, lanes}, {output, output_activation(), lanes}},
      std::move(passes));

  // A fitted network keeps its gains and its input map. If the units are as many, it keeps its
  // scales and rates too.
  const RowMatrix<Scalar> sample = RowMatrix<Scalar>::Zero(1, features);
  const RowMatrix<Scalar> target = RowMatrix<Scalar>::Zero(1, output.rows());
  result->random = learner_ ? learner_->random : Random{options.seed};
  if (learner_) {
    result->network.output.gains = network().output.gains;
    result->network.output.offsets = network().output.offsets;
    if (network().map.exists()) result->add_map(network().map, learner_->map_optimizer.rates);
  } else {
    add_map(*result, sample, target, {}, NoCheck{});
  }
  if (learner_ && hidden.rows() == network().hidden.units) {
    if (learner_->learns_widths()) {
      const HiddenLayer<Scalar>& old = network().hidden;
      result->network.hidden.set_distance_scales([&](Index h) { return old.distance_scale(h); });
      result->network.hidden.feature_scales = old.feature_scales;
    }
    result->rates = learner_->rates;
    result->bounds = learner_->bounds;
    result->patterns_seen = learner_->patterns_seen;
  } else {
    const DataStatistics<Scalar> no_data(sample, target, {}, 0, options.seed);
    result->rates = default_rates(result->network, *result->passes, no_data, resolved_options(), 0);
    if (!options.learning_rate) result->bounds = default_bounds(no_data);
  }
  learner_ = std::move(result);
}

template <class Scalar>
NetworkSearchSpace NetworkEngine<Scalar>::search_space(const Matrix& samples,
                                                       const MatrixView<double>& targets,
                                                       const SampleWeights& weights,
                                                       Choose choose) const {
  // The adaptive weight decay at a quarter of the constant answer's loss is most_decay over this.
  constexpr double usual_decay_divisor = 16;
  check_options();
  // The coding of the targets does not matter here.
  const Index rows = std::ssize(weights.positive_rows(samples.rows()));
  const auto first = start(samples, targets, weights, rows, choose);
  const LearningRates& rates = first->rates;

  // A gamma that only multiplies w.x is not worth a search where the initial weights and the
  // learning rates make up for it. The weight decay is searched instead.
  NetworkSearchSpace result{.space = {.full_effort = static_cast<double>(first->epochs)},
                            .includes_kernel = rates.has_hidden_centres || options.learning_rate ||
                                               options.initialization != Initialization::from_data};
  if (options.learning_rate) {
    result.space.axes.push_back(
        {.parameter = "learning_rate", .centre = *options.learning_rate, .is_refined = false});
  }
  const double decay = rates.weight_decay + rates.most_decay / usual_decay_divisor;
  if (!result.includes_kernel && decay > 0)
    result.space.axes.push_back({.parameter = "weight_decay", .centre = decay});
  return result;
}

template <class Scalar>
void NetworkEngine<Scalar>::forget() {
  learner_.reset();
  classes_.clear();
}

// What a network shows of itself.

template <class Scalar>
InputMap NetworkEngine<Scalar>::input_map() const {
  return public_map(network());
}

template <class Scalar>
const Learner<Scalar>& NetworkEngine<Scalar>::learner() const {
  if (!learner_) throw NotFitted(name_, " is not fitted; call fit first");
  return *learner_;
}

template <class Scalar>
const Network<Scalar>& NetworkEngine<Scalar>::network() const {
  return learner().network;
}

template <class Scalar>
Index NetworkEngine<Scalar>::patterns_seen() const {
  return learner().patterns_seen;
}

template <class Scalar>
int NetworkEngine<Scalar>::planned_epochs() const {
  return learner().epochs;
}

template <class Scalar>
double NetworkEngine<Scalar>::weight_decay() const {
  return learner().rates.weight_decay;
}

template <class Scalar>
const std::vector<double>& NetworkEngine<Scalar>::loss_curve() const {
  return learner().loss_curve;
}

template <class Scalar>
const std::vector<double>& NetworkEngine<Scalar>::validation_curve() const {
  return learner().validation_curve;
}

template <class Scalar>
Activation NetworkEngine<Scalar>::output_activation() const {
  return options.output_activation.value_or(task_ == Task::classification ? Activation::softmax
                                                                          : Activation::identity);
}

template <class Scalar>
KernelMLPOptions NetworkEngine<Scalar>::resolved_options() const {
  KernelMLPOptions resolved = options;
  resolved.output_activation = output_activation();
  resolved.widths = options.widths.value_or(
      task_ == Task::classification ? Widths::per_unit : Widths::per_unit_and_feature);
  return resolved;
}

// Model files.

template <class Scalar>
void NetworkEngine<Scalar>::save(const StateWriter& out) const {
  // A network that has no use for the options of the input map leaves them out of its file.
  KernelMLPOptions::fields(options, [&](std::string_view key, const auto& value) {
    if (asks_for_map(options) || (key != "curve_pieces" && !key.starts_with("linear_")))
      out.at("options")(key, value);
  });
  save_learner(learner(), out);
  if (task_ == Task::classification) out("classes", classes_);
}

template <class Scalar>
void NetworkEngine<Scalar>::load(const StateReader& in, SharedPasses<Scalar> passes) {
  in("options", options);
  check_options();
  learner_ = std::make_unique<Learner<Scalar>>(
      load_learner<Scalar>(in, std::move(passes), output_activation()));
  if (task_ != Task::classification) return;
  in("classes", classes_);
  in.require(classes_.size() > 1 && classes_ == sorted_distinct(classes_) &&
                 std::ssize(classes_) == network().output.outputs,
             "has classes that do not fit its outputs");
}

// Checks.

template <class Scalar>
void NetworkEngine<Scalar>::check_options() const {
  options.validate();
  if (task_ != Task::classification &&
      (!options.class_weights.empty() || options.class_weighting != ClassWeighting::given)) {
    throw InvalidParameter("class weights apply to KernelMLPClassifier only");
  }
}

template <class Scalar>
void NetworkEngine<Scalar>::check_training_set(const Matrix& samples, const Matrix& targets,
                                               const SampleWeights& weights) const {
  check_training_samples(samples);
  check_targets(targets, samples.rows());
  weights.validate(samples.rows());
  check_options();
  const Activation activation = output_activation();
  for (Index row = 0; row < targets.rows(); ++row) {
    if (weights[row] > 0) check_reachable(targets.row_data(row), targets.cols(), row, activation);
  }
}

template <class Scalar>
void NetworkEngine<Scalar>::check_shapes(Index features, Index outputs) const {
  const auto& [hidden, output, map] = network();
  if (features != hidden.features || outputs != output.outputs) {
    throw InvalidData("the network has ", hidden.features, " features and ", output.outputs,
                      " outputs, but was given ", features, " and ", outputs);
  }
}

}  // namespace kmlp::detail
