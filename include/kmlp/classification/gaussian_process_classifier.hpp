#pragma once
#include <kmlp/detail/gram/gaussian_process_kernels.hpp>
#include <kmlp/extend/classes.hpp>
#include <kmlp/extend/expansion_model.hpp>
#include <kmlp/extend/linear_algebra.hpp>
#include <kmlp/kernels/rbf.hpp>
#include <kmlp/kernels/scaled.hpp>
#include <string_view>
#include <vector>

namespace kmlp {

/// The options of `GaussianProcessClassifier`.
struct GaussianProcessClassifierOptions {
  /// Learning has converged when no derivative of the log likelihood by the logarithm of a
  /// parameter exceeds this, or when a step gains less.
  double tolerance = 1e-2;
  Index max_iterations = 100;  ///< Of the search for the kernel's parameters.
  int threads = 0;             ///< 0 means all cores.

  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    require_positive("tolerance", tolerance);
    require_at_least("max_iterations", static_cast<double>(max_iterations), 0);
    require_at_least("threads", threads, 0);
  }

  /// Lists the members by name, for files and searches.
  static void fields(auto& self, auto&& visit) {
    visit("tolerance", self.tolerance);
    visit("max_iterations", self.max_iterations);
    visit("threads", self.threads);
  }
};

namespace detail {

/// `Real` is always `double`, so that only a program which uses the model compiles its solver.
template <class Real>
struct LaplaceTrainer {
  using Options = GaussianProcessClassifierOptions;

  /// The expansion gives the mean of each latent function.
  struct Fitted {
    std::vector<int> classes{};
    /// These two have a row for each latent function, and a column for each training row.
    RowMatrix<Real> coefficients{};
    RowMatrix<Real> roots{};  ///< W^1/2
    std::vector<extend::Cholesky<Real>>
        factors{};  ///< Of I + W^1/2 K W^1/2; `restore` computes them.

    void variances(const extend::KernelRows& k, extend::MatrixSpan out) const;
    void probabilities(const extend::KernelRows& k, extend::MatrixSpan p) const;

    static void fields(auto& self, auto&& visit) {
      visit("classes", self.classes);
      visit("coefficients", self.coefficients);
      visit("roots", self.roots);
    }
  };

  static extend::TrainingResult<Fitted> train(const Options& options,
                                              const extend::TrainingSet& data,
                                              extend::LearnedKernel& kernel);
  static void restore(Fitted& fitted, const extend::TrainingSet& kept);

  static bool accepts(const Fitted& fitted, const extend::Expansion& f) {
    const auto fits = [&](const RowMatrix<Real>& matrix) {
      return matrix.rows() == f.coefficients.cols() && matrix.cols() == f.coefficients.rows();
    };
    return extend::are_valid_classes(fitted.classes, f.coefficients.cols()) &&
           fits(fitted.coefficients) && fits(fitted.roots);
  }
};

}  // namespace detail

/// Gaussian process classification with a logistic likelihood, by Laplace's approximation
/// (Rasmussen and Williams, 2006, chapter 3). More than two classes are taken one against the rest,
/// with one kernel for all.
///
///     GaussianProcessClassifier<> model;
///     model.fit(X, labels);
///     RowMatrix<double> p = model.predict_proba(X_new);
///
/// If no kernel is passed, or one wrapped in `from_data`, it learns the kernel's parameters by
/// maximising the marginal likelihood. Time grows with classes x rows^3, and memory with classes x
/// rows^2. It computes in double. From its base it also has `options`, `kernel`, `report` and the
/// other accessors of an expansion.
template <class Kernel = Scaled<RBF>>
class GaussianProcessClassifier
    : public extend::ExpansionModel<GaussianProcessClassifier<Kernel>, Kernel, double,
                                    detail::LaplaceTrainer<double>> {
  using Base = extend::ExpansionModel<GaussianProcessClassifier, Kernel, double,
                                      detail::LaplaceTrainer<double>>;
  static_assert(!Base::takes_kernel_matrix,
                "kmlp: a Gaussian process needs k(x, x) of new samples, which Precomputed lacks");

 public:
  using typename Base::OneSample;
  using typename Base::Samples;
  /// What it learns.
  static constexpr Task task = Task::classification;
  /// Its name in model files and messages.
  static constexpr std::string_view name = "GaussianProcessClassifier";

  /// Takes nothing, the options, or a kernel and the options.
  using Base::Base;

  /// The Jacobian of `decision_function` at one sample, with a column for each feature.
  using Base::input_gradient;

  /// These also take a `Dataset`.
  using Base::decision_function;
  using Base::fit;
  using Base::predict;
  using Base::predict_proba;

  /// A row of weight w counts as w copies. Cancellation or the time limit throws `Interrupted`.
  FitReport fit(const Samples& samples, const VectorView<double>& labels,
                const FitControl& control = {}) {
    return this->train(samples, labels, control);
  }

  /// For each sample, the most probable class. With two, the latent mean tells it.
  [[nodiscard]] ColumnVector<int> predict(const Samples& samples) const {
    return extend::winning_classes(
        classes(), classes().size() == 2 ? decision_function(samples) : predict_proba(samples));
  }
  /// The same for one sample.
  [[nodiscard]] int predict_one(const OneSample& x) const {
    extend::ScratchMatrix row(1, this->output_count());
    const std::span<double> scores = row.elements();
    classes().size() == 2 ? decision_function_one(x, scores) : predict_proba_one(x, scores);
    return extend::winning_class(classes(), scores);
  }

  /// A column for each of `classes()`. They allow for the variance of the latent functions.
  [[nodiscard]] RowMatrix<double> predict_proba(const Samples& samples) const {
    return this->from_kernel_rows(samples, std::ssize(classes()), write_probabilities());
  }
  /// Writes those of one sample.
  void predict_proba_one(const OneSample& x, std::span<double> probabilities) const {
    this->from_kernel_row(x, std::ssize(classes()), probabilities, write_probabilities());
  }
  /// True after a fit.
  [[nodiscard]] bool has_probabilities() const { return this->is_fitted(); }

  /// The mean of each class's latent function. Two classes have one, for the larger label.
  [[nodiscard]] RowMatrix<double> decision_function(const Samples& samples) const {
    return this->outputs(samples);
  }
  /// Writes those of one sample.
  void decision_function_one(const OneSample& x, std::span<double> values) const {
    this->outputs_of_one(x, values);
  }

  /// The variances of the same.
  [[nodiscard]] RowMatrix<double> latent_variances(const Samples& samples) const {
    return this->from_kernel_rows(samples, this->output_count(), [this](const auto& k, auto out) {
      this->fitted_values().variances(k, out);
    });
  }

  /// The labels in rising order.
  [[nodiscard]] const std::vector<int>& classes() const { return this->fitted_values().classes; }

  /// Laplace's approximation of log p(y | X), summed over the latent functions.
  [[nodiscard]] double log_marginal_likelihood() const { return -this->report().objective; }

 private:
  [[nodiscard]] auto write_probabilities() const {
    return [this](const auto& k, auto out) { this->fitted_values().probabilities(k, out); };
  }
};

/// Deduces the template arguments.
template <class Kernel>
GaussianProcessClassifier(Kernel, GaussianProcessClassifierOptions = {})
    -> GaussianProcessClassifier<extend::KernelFor<Kernel>>;
/// Deduces the template arguments.
GaussianProcessClassifier(GaussianProcessClassifierOptions) -> GaussianProcessClassifier<>;

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/classification/detail/laplace.ipp>
#endif
