#pragma once
#include <kmlp/detail/uncertainty/calibrator.hpp>
#include <kmlp/detail/uncertainty/interval_rule.hpp>
#include <kmlp/io/detail/model_holder.hpp>
#include <string>

/// A saved `Calibrated` or `Conformal`, around a model whose type is known only at run time.
/// `Erased` is `AnyModel`: these are templates so that they are compiled only where they are used.
namespace kmlp::detail {

/// Passes every call on to the model within.
template <class Erased>
class HeldWrapper : public HeldModel {
 public:
  HeldWrapper(const StateReader& in, Task task)
      : wrapped_(in.get<Erased>("wrapped")),
        name_(in.get<std::string>("")),
        options_(in.copy("options")) {
    in.require(wrapped_.task() == task, "has the wrong task");
    summary = wrapped_.summary();
    in("report", report);
    in("schema", schema);
  }

  [[nodiscard]] RowMatrix<double> predict(const FeatureView<double>& samples) const override {
    return wrapped_.predict(samples);
  }
  void predict_one(const VectorView<double>& x, std::span<double> out) const override {
    wrapped_.predict_one(x, out);
  }
  void decision_function_one(const VectorView<double>& x, std::span<double> out) const override {
    wrapped_.decision_function_one(x, out);
  }
  [[nodiscard]] double predict_std_one(const VectorView<double>& x, Noise noise) const override {
    return wrapped_.predict_std_one(x, noise);
  }
  void write_gradient(const VectorView<double>& x, std::span<double> out) const override {
    wrapped_.input_gradient(x, out);
  }
  [[nodiscard]] RowMatrix<double> decision_function(
      const FeatureView<double>& samples) const override {
    return wrapped_.decision_function(samples);
  }
  [[nodiscard]] ColumnVector<double> predict_std(const FeatureView<double>& samples,
                                                 Noise noise) const override {
    return wrapped_.predict_std(samples, noise);
  }
  [[nodiscard]] RowMatrix<double> input_gradient(const VectorView<double>& x) const override {
    return wrapped_.input_gradient(x);
  }

  void save(const StateWriter& out) const override {
    out("", name_);
    out("report", report);
    out("schema", schema);
    out("wrapped", wrapped_);
    out.paste("options", options_);
  }

 protected:
  [[nodiscard]] const Erased& wrapped() const { return wrapped_; }

 private:
  Erased wrapped_;
  std::string name_;
  State options_;  ///< Only a new fit would need them.
};

template <class Erased>
class HeldCalibrated final : public HeldWrapper<Erased> {
 public:
  explicit HeldCalibrated(const StateReader& in)
      : HeldWrapper<Erased>(in, Task::classification),
        calibration_(in.get<Calibrator>("calibration")) {
    calibration_.attach(this->wrapped());
    this->classes = calibration_.classes;
    this->has_probabilities = true;
    this->summary.is_calibrated = true;
    this->summary.threshold = calibration_.threshold;
    this->summary.positive_class.reset();
    if (calibration_.threshold) this->summary.positive_class = calibration_.positive;
  }

  [[nodiscard]] RowMatrix<double> predict(const FeatureView<double>& samples) const override {
    return copy_of(calibration_.labels(predict_proba(samples)));
  }
  void predict_one(const VectorView<double>& x, std::span<double> out) const override {
    check_room(std::ssize(out), 1);
    out[0] = calibration_.label_of_one(this->wrapped(), x);
  }
  void predict_proba_one(const VectorView<double>& x, std::span<double> out) const override {
    calibration_.probabilities_of_one(this->wrapped(), x, out);
  }
  [[nodiscard]] RowMatrix<double> predict_proba(const FeatureView<double>& samples) const override {
    return calibration_.probabilities(outputs_of(this->wrapped(), samples, Calibrator::needs));
  }

  void save(const StateWriter& out) const override {
    HeldWrapper<Erased>::save(out);
    out("calibration", calibration_);
  }

 private:
  Calibrator calibration_;
};

template <class Erased>
class HeldConformal final : public HeldWrapper<Erased> {
  using Rule = IntervalRule<decltype(std::declval<Erased>().predict_one({0.0}))>;

 public:
  explicit HeldConformal(const StateReader& in)
      : HeldWrapper<Erased>(in, Task::regression), rule_(in.get<Rule>("rule")) {
    this->summary.interval_level = rule_.level();
  }

  [[nodiscard]] RowMatrix<double> predict_interval(
      const FeatureView<double>& samples) const override {
    return rule_.around(this->predict(samples), samples);
  }
  void predict_interval_one(const VectorView<double>& x, std::span<double> out) const override {
    rule_.around_one(this->wrapped().predict_one(x), &x, out);
  }

  void save(const StateWriter& out) const override {
    HeldWrapper<Erased>::save(out);
    out("rule", rule_);
  }

 private:
  Rule rule_;
};

}  // namespace kmlp::detail
