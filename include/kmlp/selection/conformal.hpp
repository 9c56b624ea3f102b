#pragma once
#include <cstdint>
#include <kmlp/detail/uncertainty/interval_rule.hpp>
#include <kmlp/selection/detail/out_of_fold.hpp>
#include <kmlp/selection/detail/wrapper.hpp>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

namespace kmlp {

/// The options of `Conformal`.
struct ConformalOptions {
  double level = 0.9;      ///< The share of new targets that the intervals should hold.
  int folds = 5;           ///< For the out-of-fold residuals.
  bool adaptive = true;    ///< Whether the intervals are wider where the errors are larger.
  std::uint64_t seed = 0;  ///< Of the random choices.
  int threads = 0;         ///< For all fits together; 0 means all cores.

  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    detail::require_share("level", level);
    require_at_least("folds", folds, 2);
    require_at_least("threads", threads, 0);
  }

  /// Lists the members by name, for files and searches.
  static void fields(auto& self, auto&& visit) {
    visit("level", self.level);
    visit("folds", self.folds);
    visit("adaptive", self.adaptive);
    visit("seed", self.seed);
    visit("threads", self.threads);
  }
};

/// Gives any regressor of one target prediction intervals, by conformal prediction from its
/// out-of-fold residuals. So `fit` trains it `folds` + 1 times. The level holds on average over new
/// rows that come from the same source as those of training.
///
///     Conformal model(standardized(SVR<RBF>{}), {.level = 0.9});
///     model.fit(X, y);
///     RowMatrix<double> ends = model.predict_interval(X_new);
///
/// From its base it has `fit`, `model()`, and the `predict_std` and `input_gradient` of the model
/// within. There is no partial result, so cancellation or the time limit throws `Interrupted`.
template <Regressor M>
class Conformal : public detail::Wrapper<Conformal<M>, M> {
  using Base = detail::Wrapper<Conformal, M>;

 public:
  using typename Base::OneSample;
  using typename Base::Samples;
  /// What the constructors take.
  using Options = ConformalOptions;
  /// Its name in model files and messages.
  static constexpr std::string_view name = "Conformal";

  Conformal() = default;
  /// Takes the unfitted regressor.
  explicit Conformal(M model, const Options& options = {})
      : Base(std::move(model)), options_(options) {}
  KMLP_ASSIGN_THROUGH_COPY(Conformal, M);

  /// These also take a `Dataset`.
  using Base::predict;
  using Base::predict_interval;

  /// The predictions of the model within.
  [[nodiscard]] auto predict(const Samples& samples) const {
    return this->fitted().predict(samples);
  }
  /// The same for one sample, which may also write to a span.
  using Base::predict_one;

  /// A row for each sample, with the lower and the upper end. They enclose its prediction.
  [[nodiscard]] RowMatrix<double> predict_interval(const Samples& samples) const {
    return rule_.around(predict(samples), features_in(samples));
  }

  /// Writes the two ends for one sample.
  void predict_interval_one(const OneSample& x, std::span<double> ends) const {
    double predicted = 0;
    detail::predict_into(this->fitted(), x, {&predicted, 1});
    if constexpr (has_features) {
      rule_.around_one(predicted, &x, ends);
    } else {
      rule_.around_one(predicted, nullptr, ends);
    }
  }

  /// Whether `predict_interval` can be called.
  [[nodiscard]] bool has_intervals() const { return this->is_fitted(); }
  /// The share of new targets that the intervals should hold.
  [[nodiscard]] double level() const { return options_.level; }
  /// The options as they were given.
  [[nodiscard]] const Options& options() const { return options_; }

 private:
  friend detail::Access;
  using Rule = detail::IntervalRule<detail::Wide<typename Base::Scalar>>;

  /// Strings and kernel matrices have none, so their widths depend on the prediction alone.
  static constexpr bool has_features =
      std::same_as<OneSample, VectorView<double>> && !Base::takes_kernel_matrix;

  [[nodiscard]] static std::optional<FeatureView<double>> features_in(
      [[maybe_unused]] const Samples& samples) {
    if constexpr (has_features) {
      return FeatureView<double>(samples);
    } else {
      return std::nullopt;
    }
  }

  FitReport fit_wrapped(M& model, const Samples& samples, const MatrixView<double>& targets,
                        const detail::Monitor& monitor) {
    options_.validate();
    if (targets.cols() != 1)
      throw InvalidData("intervals are for one target, but y has ", targets.cols(), " columns");
    detail::OutOfFold held_out = detail::hold_out_and_fit(
        model, samples, targets,
        {M::task, options_.folds, options_.seed, options_.threads, OutputChoice{},
         detail::least_rows_for(level()), detail::concat("an interval of level ", level())},
        monitor);
    detail::HeldOutErrors errors{features_in(samples), std::move(held_out.outputs.predictions),
                                 detail::take_rows(targets, held_out.rows),
                                 monitor.control().sample_weights.subset(held_out.rows),
                                 std::move(held_out.folds)};
    if (errors.features) errors.features = detail::take_rows(*errors.features, held_out.rows);
    rule_ = Rule(errors, level(), options_.adaptive, options_.seed, options_.threads, monitor);
    return held_out.report;
  }

  static void parameters(auto& self, auto&& visit) {
    Base::wrapped_parameters(self, visit);
    Options::fields(self.options_, [&](std::string_view option, auto& value) {
      visit(detail::join_path("conformal", option), value);
    });
  }

  void save(const detail::StateWriter& out) const {
    this->save_wrapped(out);
    out("options", options_);
    out("rule", rule_);
  }

  void load(const detail::StateReader& in) {
    in("options", options_);
    in("rule", rule_);
    this->load_wrapped(in);
  }

  Options options_;
  Rule rule_;
};

}  // namespace kmlp
