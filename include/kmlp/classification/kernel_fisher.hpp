#pragma once
#include <kmlp/extend/classes.hpp>
#include <kmlp/extend/expansion_model.hpp>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace kmlp {

/// The options of `KernelFisher`.
struct KernelFisherOptions {
  /// It is added to the diagonal of the within-class scatter. Unset: the least leave-one-out error.
  std::optional<double> mu{};
  int threads = 0;  ///< 0 means all cores.

  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    if (mu) require_positive("mu", *mu);
    require_at_least("threads", threads, 0);
  }

  /// Lists the members by name, for files and searches.
  static void fields(auto& self, auto&& visit) {
    visit("mu", self.mu);
    visit("threads", self.threads);
  }
};

namespace detail {

/// `Real` is always `double`, so that only a program which uses the model compiles its solver.
template <class Real>
struct FisherTrainer {
  using Options = KernelFisherOptions;

  /// The expansion gives the decision values s, and the projections are z = A (s - origin).
  struct Fitted {
    double mu = 0;
    std::vector<int> classes{};
    std::vector<double> ratios{};
    RowMatrix<Real> a{};
    ColumnVector<Real> origin{};

    [[nodiscard]] RowMatrix<Real> project(RowMatrix<Real> s) const;

    static void fields(auto& self, auto&& visit) {
      visit("mu", self.mu);
      visit("classes", self.classes);
      visit("ratios", self.ratios);
      visit("projection", self.a);
      visit("origin", self.origin);
    }
  };

  static extend::TrainingResult<Fitted> train(const Options& options,
                                              const extend::TrainingSet& data);

  static void decide(const Fitted& fitted, std::span<double> outputs, double* label) {
    *label = extend::winning_class(fitted.classes, outputs);
  }
  static bool accepts(const Fitted& fitted, const extend::Expansion& f) {
    const Index outputs = f.coefficients.cols();
    return extend::are_valid_classes(fitted.classes, outputs) && fitted.a.cols() == outputs &&
           fitted.origin.size() == outputs;
  }
  static std::vector<extend::SearchAxis> search_axes(const extend::ProblemScale& /*scale*/) {
    return {};  // Each fit finds mu for less than a search would take.
  }
};

}  // namespace detail

/// Kernel Fisher discriminant analysis (Mika et al., 1999). It finds the directions in feature
/// space along which the classes' means lie furthest apart, compared with the spread within them.
/// It projects on those, and classifies there as linear discriminant analysis does.
///
///     KernelFisher<RBF> model;
///     model.fit(X, labels);
///     RowMatrix<double> map = model.transform(X);   // one column fewer than there are classes
///
/// Time grows with rows^3 and memory with rows^2. From its base it also has `options`, `kernel`,
/// `report` and the other accessors of an expansion.
template <class Kernel, class Scalar = double>
class KernelFisher : public extend::ExpansionModel<KernelFisher<Kernel, Scalar>, Kernel, Scalar,
                                                   detail::FisherTrainer<double>> {
  using Base = extend::ExpansionModel<KernelFisher, Kernel, Scalar, detail::FisherTrainer<double>>;

 public:
  using typename Base::OneSample;
  using typename Base::Samples;
  /// What it learns.
  static constexpr Task task = Task::classification;
  /// Its name in model files and messages.
  static constexpr std::string_view name = "KernelFisher";

  /// Takes nothing, the options, or a kernel and the options.
  using Base::Base;

  /// The Jacobian of `decision_function` at one sample, with a column for each feature.
  using Base::input_gradient;

  /// These also take a `Dataset`.
  using Base::decision_function;
  using Base::fit;
  using Base::predict;
  using Base::transform;

  /// There is no partial result, so cancellation or the time limit throws `Interrupted`.
  FitReport fit(const Samples& samples, const VectorView<double>& labels,
                const FitControl& control = {}) {
    return this->train(samples, labels, control);
  }

  /// For each sample, or for one, the class whose projected mean is nearest, allowing for its size.
  [[nodiscard]] ColumnVector<int> predict(const Samples& samples) const {
    return this->labels(samples);
  }
  /// The same for one sample.
  [[nodiscard]] int predict_one(const OneSample& x) const { return this->label_of_one(x); }

  /// The log posterior of each class, up to a constant for each sample. With two classes there is
  /// one column, the log odds of the larger label.
  [[nodiscard]] RowMatrix<Scalar> decision_function(const Samples& samples) const {
    return this->outputs(samples);
  }
  /// Writes those of one sample.
  void decision_function_one(const OneSample& x, std::span<Scalar> values) const {
    this->outputs_of_one(x, values);
  }

  /// A column for each direction, the most telling first. The training rows have the mean 0, and
  /// the regularised variance 1 within the classes. The largest label's mean is not negative.
  [[nodiscard]] RowMatrix<Scalar> transform(const Samples& samples) const {
    const RowMatrix<double> s = this->outputs(samples).template cast<double>();
    return this->fitted_values().project(s).template cast<Scalar>();
  }

  /// The same for one sample.
  [[nodiscard]] ColumnVector<Scalar> transform_one(const OneSample& x) const {
    ColumnVector<Scalar> components(component_count());
    transform_one(x, detail::span_of(components));
    return components;
  }
  /// Writes it to `components`, without allocating.
  void transform_one(const OneSample& x, std::span<Scalar> components) const {
    detail::check_room(std::ssize(components), component_count());
    detail::SmallBuffer<double> buffer;
    const std::span<double> s = buffer.span(this->output_count());
    this->expansion().outputs_of_one(x, s);
    // z = A (s - origin)
    for (Index c = 0; c < std::ssize(s); ++c) s[c] -= this->fitted_values().origin[c];
    times_projection(s, components);
  }

  /// Writes the Jacobian of `transform` at one sample, with a row for each direction. A `Pipeline`
  /// that starts with this model takes its `input_gradient` through it.
  void transform_gradient(const VectorView<Scalar>& x, std::span<Scalar> gradient) const
    requires detail::HasInputGradient<Kernel, Scalar>
  {
    detail::check_gradient_room(std::ssize(gradient), component_count(), x.size());
    detail::SmallBuffer<double> buffer;
    const std::span<double> ds = buffer.span(this->output_count() * x.size());
    this->expansion().input_gradient(x, ds);
    // dz/dx = A ds/dx
    times_projection(ds, gradient);
  }

  /// The number of columns that `transform` gives.
  [[nodiscard]] Index component_count() const { return this->fitted_values().a.rows(); }

  /// For each direction, the scatter between the classes over the regularised one within them.
  [[nodiscard]] const std::vector<double>& fisher_ratios() const {
    return this->fitted_values().ratios;
  }

  /// The labels in rising order.
  [[nodiscard]] const std::vector<int>& classes() const { return this->fitted_values().classes; }

  /// The regularisation that the fit used, whether given or chosen.
  [[nodiscard]] double mu() const { return this->fitted_values().mu; }

 private:
  /// product = A B, where both hold a matrix row by row.
  void times_projection(std::span<const double> b, std::span<Scalar> product) const {
    const RowMatrix<double>& a = this->fitted_values().a;
    const Index columns = std::ssize(b) / a.cols();
    for (Index i = 0; i < a.rows(); ++i) {
      for (Index j = 0; j < columns; ++j) {
        double sum = 0;
        for (Index c = 0; c < a.cols(); ++c) sum += a(i, c) * b[c * columns + j];
        product[i * columns + j] = static_cast<Scalar>(sum);
      }
    }
    detail::check_predictions(product.data(), std::ssize(product));
  }
};

/// Deduces the template arguments.
template <class Kernel>
KernelFisher(Kernel, KernelFisherOptions = {}) -> KernelFisher<extend::KernelFor<Kernel>>;

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/classification/detail/fisher.ipp>
#endif
