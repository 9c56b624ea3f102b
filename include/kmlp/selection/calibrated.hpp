#pragma once
#include <kmlp/selection/calibration_options.hpp>
#include <kmlp/selection/detail/calibration_fit.hpp>
#include <kmlp/selection/detail/wrapper.hpp>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace kmlp {

/// Gives any classifier probabilities that match how often it is right, and optionally a decision
/// threshold. Both are learned from its out-of-fold outputs, so `fit` trains it `folds` + 1 times.
///
///     Calibrated model(standardized(SVC<RBF>{}), {.positive = 1, .recall = 0.95});
///     model.fit(X, labels);
///     RowMatrix<double> probabilities = model.predict_proba(X_new);
///
/// From its base it has `fit`, `model()`, and the `decision_function` of the model within. There is
/// no partial result, so cancellation or the time limit throws `Interrupted`.
template <Classifier M>
class Calibrated : public detail::Wrapper<Calibrated<M>, M, double> {
  using Base = detail::Wrapper<Calibrated, M, double>;

 public:
  using typename Base::OneSample;
  using typename Base::Samples;

  /// What the constructors take.
  using Options = CalibrationOptions;
  /// Its name in model files and messages.
  static constexpr std::string_view name = "Calibrated";

  Calibrated() = default;
  /// Takes the unfitted classifier.
  explicit Calibrated(M model, Options options = {})
      : Base(std::move(model)), options_(std::move(options)) {}
  KMLP_ASSIGN_THROUGH_COPY(Calibrated, M);

  /// These also take a `Dataset`.
  using Base::predict;
  using Base::predict_proba;

  /// The positive class where its probability reaches `threshold()`, and else the likeliest class.
  [[nodiscard]] ColumnVector<int> predict(const Samples& samples) const {
    return calibration_.labels(predict_proba(samples));
  }

  /// The same for one sample.
  [[nodiscard]] int predict_one(const OneSample& x) const {
    return calibration().label_of_one(this->model(), checked(x));
  }

  /// A column for each of `classes()`.
  [[nodiscard]] RowMatrix<double> predict_proba(const Samples& samples) const {
    return calibration_.probabilities(
        outputs_of(this->fitted(), samples, detail::Calibrator::needs));
  }

  /// Writes those of one sample.
  void predict_proba_one(const OneSample& x, std::span<double> probabilities) const {
    calibration().probabilities_of_one(this->model(), checked(x), probabilities);
  }

  /// True after a fit.
  [[nodiscard]] bool has_probabilities() const { return this->is_fitted(); }

  /// The labels in rising order.
  [[nodiscard]] const std::vector<int>& classes() const { return calibration().classes; }

  /// These two are unset if the options asked for no threshold.
  [[nodiscard]] std::optional<double> threshold() const { return calibration().threshold; }
  /// The class that the threshold is for.
  [[nodiscard]] std::optional<int> positive_class() const {
    return threshold() ? std::optional(calibration_.positive) : std::nullopt;
  }

  /// The options as they were given.
  [[nodiscard]] const Options& options() const { return options_; }

 private:
  friend detail::Access;

  /// A threshold on the probabilities of a fitted model, which stay as they are.
  Calibrated(M fitted, int positive, double threshold)
      : Base(std::move(fitted)), options_{.positive = positive, .threshold = threshold} {
    const M& inner = this->model();
    calibration_ = {.classes = inner.classes(),
                    .offsets = std::vector<double>(inner.classes().size()),
                    .positive = positive,
                    .threshold = threshold};
    calibration_.attach(inner);
    this->finish_fit(inner.report(), inner.schema());
  }

  [[nodiscard]] const detail::Calibrator& calibration() const {
    this->require_fitted();
    return calibration_;
  }

  [[nodiscard]] const OneSample& checked(const OneSample& x) const {
    if constexpr (requires { detail::check_vector("x", x, this->feature_count()); }) {
      detail::check_vector("x", x, this->feature_count());
    }
    return x;  // NOLINT(*-const-ref-from-parameter): it lives as long as the call
  }

  FitReport fit_wrapped(M& model, const Samples& samples, const MatrixView<double>& targets,
                        const detail::Monitor& monitor) {
    const SampleWeights& weights = monitor.control().sample_weights;
    detail::Calibrator calibration = detail::start_calibration(options_, targets, weights);
    const detail::OutOfFold held_out =
        detail::hold_out_and_fit(model, samples, targets,
                                 {M::task, options_.folds, options_.seed, options_.threads,
                                  detail::Calibrator::needs, 2, "calibration"},
                                 monitor);
    detail::finish_calibration(calibration, options_, held_out, targets, weights);
    calibration.attach(model);
    calibration_ = std::move(calibration);
    return held_out.report;
  }

  static void parameters(auto& self, auto&& visit) {
    Base::wrapped_parameters(self, visit);
    Options::fields(self.options_, [&](std::string_view option, auto& value) {
      visit(detail::join_path("calibration", option), value);
    });
  }

  void save(const detail::StateWriter& out) const {
    this->save_wrapped(out);
    out("options", options_);
    if (options_.threshold_metric) out("options.threshold_metric", options_.threshold_metric->name);
    out("calibration", calibration_);
  }

  void load(const detail::StateReader& in) {
    in("options", options_);
    if (in.has("options.threshold_metric"))
      options_.threshold_metric = Metric{in.get<std::string>("options.threshold_metric")};
    in("calibration", calibration_);
    this->load_wrapped(in);
    calibration_.attach(this->model());
  }

  Options options_;
  detail::Calibrator calibration_;
};

}  // namespace kmlp
