#pragma once
#include <array>
#include <kmlp/detail/model/one_row.hpp>
#include <kmlp/detail/util/labels.hpp>
#include <kmlp/ensemble/auto_options.hpp>
#include <kmlp/ensemble/detail/auto/auto_engine.hpp>
#include <kmlp/ensemble/ensemble_member.hpp>
#include <kmlp/extend/model_base.hpp>
#include <string_view>
#include <vector>

namespace kmlp {

/// The most accurate model for a table, with nothing to tune or to scale. Use it by the names
/// `AutoRegressor` and `AutoClassifier`.
///
///     AutoClassifier model;
///     model.fit(read_csv("train.csv"));
///     RowMatrix<double> probabilities = model.predict_proba(X_new);
///
/// It scales the features robustly, and fits some recursive feature machines and some Kernel MLPs
/// with learned input maps. Their weights, and the calibration of its probabilities, come from
/// predictions for rows that were held out. Time and memory grow about linearly with the rows.
template <Task ModelTask>
class AutoModel : public extend::ModelBase<AutoModel<ModelTask>> {
  static_assert(detail::has_targets(ModelTask), "kmlp: AutoModel is a regressor or a classifier");
  static constexpr bool is_classifier = ModelTask == Task::classification;
  using Base = extend::ModelBase<AutoModel>;
  using Engine = detail::AutoEngine<ModelTask>;

 public:
  /// The type of the numbers that it gives.
  using Scalar = double;
  /// What `fit` takes: a row for each sample.
  using Samples = MatrixView<double>;
  /// What the constructors take.
  using Options = AutoOptions;
  /// What it learns.
  static constexpr Task task = ModelTask;
  /// Its name in model files and messages.
  static constexpr std::string_view name = is_classifier ? "AutoClassifier" : "AutoRegressor";

  AutoModel() = default;
  /// With these options, and any kernel chosen from the data.
  explicit AutoModel(const Options& options) : options_(options) {}
  KMLP_ASSIGN_THROUGH_COPY(AutoModel, Engine);

  /// These also take a `Dataset`.
  using Base::decision_function;
  using Base::fit;
  using Base::predict;
  using Base::predict_proba;

  /// `targets` holds whole labels, or a column for each output. Cancellation or the time limit ends
  /// the fit with the best model so far, or throws `Interrupted` if there is none yet. The report's
  /// `objective` is the mean squared error, or the Brier score, on the held-out rows.
  FitReport fit(const Samples& samples, const MatrixView<double>& targets,
                const FitControl& control = {}) {
    return this->finish_fit(engine_.fit(options_, samples, targets, control));
  }

  /// The most probable label of each sample, or a row of outputs for each.
  [[nodiscard]] auto predict(const Samples& samples) const {
    if constexpr (is_classifier) {
      return detail::winning_classes(classes(), outputs(samples));
    } else {
      return outputs(samples);
    }
  }

  /// The label of one sample, or its only output.
  [[nodiscard]] auto predict_one(const VectorView<double>& x) const {
    detail::SmallBuffer<double> buffer;
    const std::span<double> y = buffer.span(is_classifier ? std::ssize(engine().classes()) : 1);
    engine().outputs_of_one(x, y);
    if constexpr (is_classifier) {
      return detail::winning_class(classes(), y.data(), std::ssize(y));
    } else {
      return y[0];
    }
  }

  /// The same for any number of outputs, which `outputs` must have room for exactly.
  void predict_one(const VectorView<double>& x, std::span<double> outputs) const
    requires(!is_classifier)
  {
    engine().outputs_of_one(x, outputs);
  }

  /// A column for each of `classes()`.
  [[nodiscard]] RowMatrix<double> predict_proba(const Samples& samples) const
    requires is_classifier
  {
    return outputs(samples);
  }
  /// Writes those of one sample.
  void predict_proba_one(const VectorView<double>& x, std::span<double> probabilities) const
    requires is_classifier
  {
    engine().outputs_of_one(x, probabilities);
  }
  /// True of a fitted classifier.
  [[nodiscard]] bool has_probabilities() const { return is_classifier && this->is_fitted(); }

  /// The probabilities too, but with two classes one column: the second minus the first.
  [[nodiscard]] RowMatrix<double> decision_function(const Samples& samples) const
    requires is_classifier
  {
    return detail::as_decision_values(outputs(samples));
  }

  /// Writes those of one sample.
  void decision_function_one(const VectorView<double>& x, std::span<double> values) const
    requires is_classifier
  {
    if (classes().size() > 2) return predict_proba_one(x, values);
    std::array<double, 2> p{};
    predict_proba_one(x, p);
    detail::check_room(std::ssize(values), 1);
    values[0] = p[1] - p[0];
  }

  /// The labels in rising order.
  [[nodiscard]] const std::vector<int>& classes() const
    requires is_classifier
  {
    return engine().classes();
  }

  /// At one sample: a row for each output or decision value, and a column for each feature.
  [[nodiscard]] RowMatrix<double> input_gradient(const VectorView<double>& x) const {
    RowMatrix<double> gradient(engine().gradient_rows(), x.size());
    input_gradient(x, detail::span_of(gradient));
    return gradient;
  }
  /// Writes the same to `gradient`, row by row, without allocating.
  void input_gradient(const VectorView<double>& x, std::span<double> gradient) const {
    engine().gradient(x, gradient);
  }

  /// What the fit chose. A member that would not have helped is left out.
  [[nodiscard]] std::vector<EnsembleMember> members() const { return engine().members(); }

  /// For each feature, by how much the outputs change in the mean square when it alone takes
  /// another row's value. These shares sum to 1, unless no feature matters at all.
  [[nodiscard]] const std::vector<double>& feature_importances() const {
    return engine().importances();
  }

  /// The number of columns that it takes.
  [[nodiscard]] Index feature_count() const { return std::ssize(feature_importances()); }
  /// The options as they were given.
  [[nodiscard]] const Options& options() const { return options_; }

 private:
  friend detail::Access;

  [[nodiscard]] const Engine& engine() const {
    this->require_fitted();
    return engine_;
  }

  [[nodiscard]] RowMatrix<double> outputs(const Samples& samples) const {
    return engine().outputs(samples, options_.threads);
  }

  static void parameters(auto& self, auto&& visit) { Options::fields(self.options_, visit); }

  void forget() {
    this->forget_fit();
    engine_ = {};
  }

  void save(const detail::StateWriter& out) const {
    this->save_fit(out);
    out("options", options_);
    engine_.save(out);
  }

  void load(const detail::StateReader& in) {
    in("options", options_);
    options_.validate();
    engine_.load(in);
    this->load_fit(in);
  }

  Options options_;
  Engine engine_;
};

/// The automatic model for one or more numbers.
using AutoRegressor = AutoModel<Task::regression>;
/// The automatic model for classes.
using AutoClassifier = AutoModel<Task::classification>;

}  // namespace kmlp
