#pragma once
#include <kmlp/extend/classes.hpp>
#include <kmlp/extend/expansion_model.hpp>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace kmlp {

/// The options of `KernelRidgeClassifier`.
struct KernelRidgeClassifierOptions {
  /// The penalty, not multiplied by the number of rows. Unset: the least leave-one-out error.
  std::optional<double> lambda{};
  bool intercept = true;  ///< An unpenalised constant term.
  int threads = 0;        ///< 0 means all cores.

  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    if (lambda) require_at_least("lambda", *lambda, 0);
    require_at_least("threads", threads, 0);
  }

  /// Lists the members by name, for files and searches.
  static void fields(auto& self, auto&& visit) {
    visit("lambda", self.lambda);
    visit("intercept", self.intercept);
    visit("threads", self.threads);
  }
};

namespace detail {

struct RidgeClassifierTrainer {
  using Options = KernelRidgeClassifierOptions;

  struct Fitted {
    double lambda = 0;
    std::vector<int> classes{};

    static void fields(auto& self, auto&& visit) {
      visit("lambda", self.lambda);
      visit("classes", self.classes);
    }
  };

  static extend::TrainingResult<Fitted> train(const Options& options,
                                              const extend::TrainingSet& data) {
    const extend::Classes classes(data);
    extend::RidgeSolution ridge = data.solve_ridge(extend::one_against_rest(data, classes.labels),
                                                   options.lambda, options.intercept);
    return {std::move(ridge.expansion), ridge.report, {ridge.lambda, classes.labels}};
  }

  static void decide(const Fitted& fitted, std::span<double> outputs, double* label) {
    *label = extend::winning_class(fitted.classes, outputs);
  }
  static bool accepts(const Fitted& fitted, const extend::Expansion& f) {
    return extend::are_valid_classes(fitted.classes, f.coefficients.cols());
  }
  static std::vector<extend::SearchAxis> search_axes(const extend::ProblemScale& scale) {
    return {extend::lambda_axis(scale)};
  }
};

}  // namespace detail

/// The least-mean-square classifier: kernel ridge regression on the targets +1 for a row's class
/// and -1 for the others. All classes share one linear solve.
///
///     KernelRidgeClassifier<RBF> model;
///     model.fit(X, labels);
///     ColumnVector<int> predicted = model.predict(X_new);
///
/// Time grows with rows^3 and memory with rows^2; `NystroemRidgeClassifier` takes more rows. From
/// its base it also has `options`, `kernel`, `report` and the other accessors of an expansion.
template <class Kernel, class Scalar = double>
class KernelRidgeClassifier
    : public extend::ExpansionModel<KernelRidgeClassifier<Kernel, Scalar>, Kernel, Scalar,
                                    detail::RidgeClassifierTrainer> {
  using Base =
      extend::ExpansionModel<KernelRidgeClassifier, Kernel, Scalar, detail::RidgeClassifierTrainer>;

 public:
  using typename Base::OneSample;
  using typename Base::Samples;
  /// What it learns.
  static constexpr Task task = Task::classification;
  /// Its name in model files and messages.
  static constexpr std::string_view name = "KernelRidgeClassifier";

  /// Takes nothing, the options, or a kernel and the options.
  using Base::Base;

  /// The Jacobian of `decision_function` at one sample, with a column for each feature.
  using Base::input_gradient;

  /// These also take a `Dataset`.
  using Base::decision_function;
  using Base::fit;
  using Base::predict;

  /// There is no partial result, so cancellation or the time limit throws `Interrupted`.
  FitReport fit(const Samples& samples, const VectorView<double>& labels,
                const FitControl& control = {}) {
    return this->train(samples, labels, control);
  }

  /// For each sample, or for one, the class with the largest output.
  [[nodiscard]] ColumnVector<int> predict(const Samples& samples) const {
    return this->labels(samples);
  }
  /// The same for one sample.
  [[nodiscard]] int predict_one(const OneSample& x) const { return this->label_of_one(x); }

  /// A column for each class, or with two classes one, which is positive for the larger label.
  [[nodiscard]] RowMatrix<Scalar> decision_function(const Samples& samples) const {
    return this->outputs(samples);
  }
  /// Writes those of one sample.
  void decision_function_one(const OneSample& x, std::span<Scalar> values) const {
    this->outputs_of_one(x, values);
  }

  /// The labels in rising order.
  [[nodiscard]] const std::vector<int>& classes() const { return this->fitted_values().classes; }

  /// The penalty that the fit used, whether given or chosen.
  [[nodiscard]] double lambda() const { return this->fitted_values().lambda; }
};

/// Deduces the template arguments.
template <class Kernel>
KernelRidgeClassifier(Kernel, KernelRidgeClassifierOptions = {})
    -> KernelRidgeClassifier<extend::KernelFor<Kernel>>;

}  // namespace kmlp
