#pragma once
#include <cstdint>
#include <kmlp/core/chain.hpp>
#include <kmlp/core/model.hpp>
#include <kmlp/core/state.hpp>
#include <kmlp/neural/initialization.hpp>
#include <kmlp/neural/output_layer.hpp>
#include <kmlp/neural/visits.hpp>
#include <optional>
#include <vector>

namespace kmlp {

struct SingleLayerOptions {
  int epochs = 100;
  /// Unset: it comes from the data, falls linearly to 0, and no step overshoots.
  std::optional<double> learning_rate{};
  double tolerance = 0;  ///< Training stops after an epoch whose mean loss is at most this.
  PatternOrder order = PatternOrder::shuffled;
  std::uint64_t seed = 0;
  int threads = 0;  ///< For prediction; 0 means all cores.

  void validate() const {
    require_at_least("epochs", epochs, 0);
    if (learning_rate) require_positive("learning_rate", *learning_rate);
    require_at_least("tolerance", tolerance, 0);
    require_at_least("threads", threads, 0);
  }

  static void fields(auto& self, auto&& visit) {
    visit("epochs", self.epochs);
    visit("learning_rate", self.learning_rate);
    visit("tolerance", self.tolerance);
    visit("order", self.order);
    visit("seed", self.seed);
    visit("threads", self.threads);
  }
};

namespace detail {

/// The Kernel MLP's output layer alone, on (1, x): y_i = gain_i k(w_i, (1, x)) + offset_i.
///
/// `Derived::judge(layer, t, rate, state)` sets the steps for one pattern, and returns its loss.
template <class Derived, class Kernel, class ScalarType>
class SingleLayerModel : public ModelBase<Derived>, RequireDifferentiable<ScalarType, Kernel> {
  static_assert(RealScalar<ScalarType>, "kmlp: the scalar type must be float or double");

 public:
  using Scalar = ScalarType;
  using Samples = MatrixView<Scalar>;
  using Options = SingleLayerOptions;

  SingleLayerModel() = default;
  explicit SingleLayerModel(const Options& options) : options_(options) {}
  explicit SingleLayerModel(KernelSetting<Kernel> kernel, const Options& options = {})
      : setting_(std::move(kernel)), options_(options) {}

  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const Kernel& kernel() const {
    return layer_ ? layer_->kernel() : setting_.given();
  }
  [[nodiscard]] Index feature_count() const { return layer().inputs() - 1; }
  /// A row for each output, with the weight of the constant 1 first.
  [[nodiscard]] RowMatrix<Scalar> weights() const { return layer().weights(); }
  /// A gain and an offset for each output: 1 and 0 with a linear kernel.
  [[nodiscard]] RowMatrix<Scalar> output_gains() const { return layer().all_gains(); }
  /// The mean loss of each epoch, taken as it ran.
  [[nodiscard]] const std::vector<double>& loss_curve() const {
    return this->require_fitted(), loss_curve_;
  }

 protected:
  using Layer = OutputLayer<Kernel, Scalar>;

  [[nodiscard]] const Layer& layer() const { return this->require_fitted(), *layer_; }

  FitReport train(const Samples& samples, const Samples& targets, const FitControl& control) {
    const Monitor monitor(control);
    check_training_samples(samples);
    check_targets(targets, samples.rows());
    control.sample_weights.validate(samples.rows());
    options_.validate();
    Random random{options_.seed};
    auto [layer, sensitivity] =
        start(Survey<Scalar>(samples, targets, control.sample_weights, 0, options_.seed), random);
    Pass pass(layer);
    std::vector<Visit> visits = visits_for(control.sample_weights, samples.rows());

    // At `share` 0 it only measures.
    const auto run_epoch = [&](Layer& trained, double share, double usual) {
      double loss = 0;
      double total = 0;
      for (const auto [row, weight] : visits) {
        pass.respond(trained, samples.row_data(row));
        const double rate =
            options_.learning_rate
                ? *options_.learning_rate * std::ceil(share)
                : 0.5 * share /
                      std::max(usual, trained.sensitivity(pass.input.data(), pass.state) / 2);
        const Scalar own = Derived::judge(trained, targets.row_data(row),
                                          static_cast<Scalar>(rate * weight), pass.state);
        if (share > 0 && own > 0)
          trained.learn(pass.input.data(), pass.state.steps(), pass.errors.data());
        loss += weight * own;
        total += weight;
      }
      return loss / total;
    };
    const double runaway = 1e12 * (1 + run_epoch(layer, 0, sensitivity));
    const auto checked = [&](double loss, const Layer& trained) {
      if (loss < runaway && all_finite(trained.padded_weights())) return loss;
      throw NumericalError(
          "training diverged; lower learning_rate, or scale the data with standardized()");
    };
    FitReport report{.status = FitStatus::iteration_limit};
    std::vector<double> curve;
    while (report.iterations < options_.epochs && report.status == FitStatus::iteration_limit) {
      report.status = monitor.interruption().value_or(report.status);
      if (report.status != FitStatus::iteration_limit) break;
      if (options_.order == PatternOrder::shuffled) random.shuffle(visits);
      const double done = static_cast<double>(report.iterations++) / options_.epochs;
      curve.push_back(checked(run_epoch(layer, 1 - done, sensitivity), layer));
      monitor.report(report.iterations, curve.back(), done);
      if (curve.back() <= options_.tolerance &&
          run_epoch(layer, 0, sensitivity) <= options_.tolerance)
        report.status = FitStatus::converged;
    }
    report.objective = checked(run_epoch(layer, 0, sensitivity), layer);
    report.seconds = monitor.seconds();
    layer_.emplace(std::move(layer));
    loss_curve_ = std::move(curve);
    return this->finish_fit(report);
  }

  [[nodiscard]] RowMatrix<Scalar> outputs(const Samples& samples) const {
    check_queries(samples, feature_count());
    RowMatrix<Scalar> result(samples.rows(), layer().outputs());
    ThreadTeam(options_.threads)
        .for_each_range(samples.rows(), rows_per_task(4 * layer().padded_weights().size()),
                        [&](Index first, Index last) {
                          Pass pass(layer());
                          for (Index row = first; row < last; ++row) {
                            pass.respond(layer(), samples.row_data(row));
                            std::copy_n(pass.state.values(), result.cols(), &result(row, 0));
                          }
                        });
    check_predictions(result.data(), result.size());
    return result;
  }

  [[nodiscard]] ColumnVector<Scalar> outputs_of_one(const VectorView<Scalar>& x) const {
    check_vector("x", x, feature_count());
    return outputs(x.vector().transpose()).transpose();
  }

  void forget() {
    this->forget_fit();
    layer_.reset();
  }

  void save(const StateWriter& out) const {
    this->save_fit(out);
    out("scalar", scalar_name<Scalar>);
    out("options", options_);
    out("setting", setting_);
    out("kernel", kernel());
    out("weights", weights());
    out("gains", output_gains());
    out("loss_curve", loss_curve_);
  }

  void load(const StateReader& in) {
    in.expect("scalar", scalar_name<Scalar>);
    in("options", options_);
    options_.validate();
    layer_.emplace(in.get<Kernel>("kernel"), Activation::identity, shaped(in, "weights"),
                   shaped(in, "gains"));
    validate_kernel(layer_->kernel());
    in.require(layer_->gains().rows() == layer_->outputs() && layer_->gains().cols() == 2,
               "has gains that do not fit its outputs");
    in("setting", setting_);
    in("loss_curve", loss_curve_);
    this->load_fit(in);
  }

 private:
  friend Access;

  /// The working values for one pattern.
  struct Pass {
    explicit Pass(const Layer& layer)
        : input(ColumnVector<Scalar>::Unit(layer.padded_weights().cols(), 0)),
          errors(input),
          state(padded<Scalar>(layer.outputs())) {}

    void respond(const Layer& layer, const Scalar* x) {
      std::copy_n(x, layer.inputs() - 1, &input[1]);
      layer.respond(input.data(), state);
    }

    ColumnVector<Scalar> input;
    ColumnVector<Scalar> errors;
    UnitState<Scalar> state;
  };

  static RowMatrix<Scalar> shaped(const StateReader& in, std::string_view name) {
    auto matrix = in.get<RowMatrix<Scalar>>(name);
    in.require(matrix.rows() > 0 && matrix.cols() > 1, "has a matrix of the wrong shape");
    return matrix;
  }

  /// The first weights, which are 0 for a linear kernel, and their usual `sensitivity`.
  [[nodiscard]] std::pair<Layer, double> start(const Survey<Scalar>& survey, Random& random) const {
    RowMatrix<Scalar> inputs =
        RowMatrix<Scalar>::Ones(survey.samples.rows(), survey.samples.cols() + 1);
    inputs.rightCols(survey.samples.cols()) = survey.samples;
    const Layer first = output_layer_for(
        setting_, survey, inputs,
        Derived::task == Task::regression ? Activation::identity : Activation::softmax, random);
    const bool is_linear = first.gains().rows() == 0;
    const Layer layer(first.kernel(), Activation::identity,
                      first.weights() * Scalar(is_linear ? 0 : 1), first.gains());
    Pass pass(layer);
    double sum = 0;
    for (Index row = 0; row < inputs.rows(); ++row) {
      pass.respond(layer, &survey.samples(row, 0));
      sum += layer.sensitivity(pass.input.data(), pass.state);
    }
    return {layer, sum > 0 ? sum / static_cast<double>(inputs.rows()) : 1};
  }

  static void parameters(auto& self, auto&& visit) {
    visit("kernel", self.setting_);
    Options::fields(self.options_, visit);
  }
  void parameters_used(auto&& visit) const { visit("kernel", kernel()); }

  [[nodiscard]] SearchScales scales(const Samples& samples, const MatrixView<double>& targets,
                                    const SampleWeights& weights) const {
    Random random;
    const Layer first = SingleLayerModel(from_data(kernel()))
                            .start(Survey<Scalar>(samples, targets, weights, 0, 0), random)
                            .first;
    return {.kernel = values_within(first.kernel(), "kernel"),
            .learning_rate = options_.learning_rate.value_or(0)};
  }

  KernelSetting<Kernel> setting_;
  Options options_;
  std::optional<Layer> layer_;
  std::vector<double> loss_curve_;
};

}  // namespace detail
}  // namespace kmlp
