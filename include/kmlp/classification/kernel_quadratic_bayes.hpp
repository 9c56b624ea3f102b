#pragma once
#include <kmlp/extend/classes.hpp>
#include <kmlp/extend/expansion_model.hpp>
#include <kmlp/extend/linear_algebra.hpp>
#include <optional>
#include <string_view>
#include <vector>

namespace kmlp {

/// The options of `KernelQuadraticBayes`.
struct KernelQuadraticBayesOptions {
  /// The variance s^2 that is added to each class's covariance, in every direction. Unset: the
  /// least leave-one-out error.
  std::optional<double> noise{};
  int threads = 0;  ///< 0 means all cores.

  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    if (noise) require_positive("noise", *noise);
    require_at_least("threads", threads, 0);
  }

  /// Lists the members by name, for files and searches.
  static void fields(auto& self, auto&& visit) {
    visit("noise", self.noise);
    visit("threads", self.threads);
  }
};

namespace detail {

/// One class as a normal distribution in feature space. `Real` is always `double`.
template <class Real>
class ClassGaussian {
 public:
  /// `k` is the kernel matrix of its rows, which start at the position `first` among all.
  ClassGaussian(Index first, ColumnVector<Real> weights, const RowMatrix<Real>& k);

  /// Returns false if the covariance is singular at this noise.
  [[nodiscard]] bool factor(const RowMatrix<Real>& k, Real noise, const extend::Workers& workers);

  /// Writes the squared Mahalanobis distance of each sample, given its kernel values against all
  /// rows.
  void distances(const extend::KernelRows& k, Real* out, const extend::Workers& workers = {}) const;

  /// The log of the class's weight times its density, up to a constant that all classes share.
  [[nodiscard]] Real log_score(Real distance) const {
    return log_weight_ - (distance + log_determinant_) / 2;
  }

  /// The same for its own row `i`, had that been left out.
  [[nodiscard]] Real log_score_without(Index i, Real distance) const;

  [[nodiscard]] Index first() const { return first_; }
  /// The mean squared distance of its rows from their mean.
  [[nodiscard]] Real variance() const { return variance_; }

 private:
  Index first_;
  Real log_weight_;
  ColumnVector<Real> p_;    ///< The rows' shares of the class's weight.
  ColumnVector<Real> k_p_;  ///< K p
  Real p_k_p_ = 0;
  Real variance_ = 0;
  Real noise_ = 0;
  extend::Cholesky<Real> factor_;
  Real log_determinant_ = 0;
};

template <class Real>
struct QuadraticBayesTrainer {
  using Options = KernelQuadraticBayesOptions;
  static constexpr bool keeps_samples_only = true;

  /// The rows are kept class by class.
  struct Fitted {
    double noise = 0;
    std::vector<int> classes{};
    std::vector<int> of_row{};
    std::vector<double> weights{};
    std::vector<ClassGaussian<Real>> gaussians{};  ///< Not saved, since `restore` computes them.

    [[nodiscard]] Index decision_count() const {
      return classes.size() == 2 ? 1 : std::ssize(classes);
    }
    /// The log posteriors, or with two classes their difference.
    void decision_values(const extend::KernelRows& k, extend::MatrixSpan out) const;

    static void fields(auto& self, auto&& visit) {
      visit("noise", self.noise);
      visit("classes", self.classes);
      visit("of_row", self.of_row);
      visit("weights", self.weights);
    }
  };

  static extend::TrainingResult<Fitted> train(const Options& options,
                                              const extend::TrainingSet& data);
  static void restore(Fitted& fitted, const extend::TrainingSet& kept);
  static bool accepts(const Fitted& fitted, const extend::Expansion& f);
  static std::vector<extend::SearchAxis> search_axes(const extend::ProblemScale& /*scale*/) {
    return {};  // Each fit finds the noise for less than a search would take.
  }
};

}  // namespace detail

/// The quadratic Bayes classifier in a kernel's feature space. Each class is a normal distribution
/// with its own mean and covariance, and its share of the weight as its prior. With `Linear` this
/// is regularised quadratic discriminant analysis.
///
///     KernelQuadraticBayes<RBF> model;
///     model.fit(X, labels);
///     ColumnVector<int> predicted = model.predict(X_new);
///
/// Each class needs the kernel matrix of its own rows alone. It computes in double, since a
/// distance is a small difference of large numbers. From its base it also has `options`, `kernel`
/// and `report`.
template <class Kernel>
class KernelQuadraticBayes
    : public extend::ExpansionModel<KernelQuadraticBayes<Kernel>, Kernel, double,
                                    detail::QuadraticBayesTrainer<double>> {
  using Base = extend::ExpansionModel<KernelQuadraticBayes, Kernel, double,
                                      detail::QuadraticBayesTrainer<double>>;
  static_assert(!Base::takes_kernel_matrix,
                "kmlp: KernelQuadraticBayes needs k(x, x) of new samples, which Precomputed lacks");

 public:
  using typename Base::OneSample;
  using typename Base::Samples;
  /// What it learns.
  static constexpr Task task = Task::classification;
  /// Its name in model files and messages.
  static constexpr std::string_view name = "KernelQuadraticBayes";

  /// Takes nothing, the options, or a kernel and the options.
  using Base::Base;

  /// These also take a `Dataset`.
  using Base::decision_function;
  using Base::fit;
  using Base::predict;

  /// There is no partial result, so cancellation or the time limit throws `Interrupted`.
  FitReport fit(const Samples& samples, const VectorView<double>& labels,
                const FitControl& control = {}) {
    return this->train(samples, labels, control);
  }

  /// For each sample, the most probable class.
  [[nodiscard]] ColumnVector<int> predict(const Samples& samples) const {
    return extend::winning_classes(classes(), decision_function(samples));
  }
  /// The same for one sample.
  [[nodiscard]] int predict_one(const OneSample& x) const {
    extend::ScratchMatrix row(1, this->fitted_values().decision_count());
    const std::span<double> values = row.elements();
    decision_function_one(x, values);
    return extend::winning_class(classes(), values);
  }

  /// The log posterior of each class, or with two classes the log odds of the larger label. In many
  /// dimensions the posteriors are nearly all 0 or 1, so use `Calibrated` for probabilities.
  [[nodiscard]] RowMatrix<double> decision_function(const Samples& samples) const {
    return this->from_kernel_rows(samples, this->fitted_values().decision_count(),
                                  write_decisions());
  }
  /// Writes those of one sample.
  void decision_function_one(const OneSample& x, std::span<double> values) const {
    this->from_kernel_row(x, this->fitted_values().decision_count(), values, write_decisions());
  }

  /// The labels in rising order.
  [[nodiscard]] const std::vector<int>& classes() const { return this->fitted_values().classes; }

  /// The added variance, whether given or chosen.
  [[nodiscard]] double noise() const { return this->fitted_values().noise; }

 private:
  [[nodiscard]] auto write_decisions() const {
    return [this](const auto& k, auto out) { this->fitted_values().decision_values(k, out); };
  }
};

/// Deduces the template arguments.
template <class Kernel>
KernelQuadraticBayes(Kernel, KernelQuadraticBayesOptions = {})
    -> KernelQuadraticBayes<extend::KernelFor<Kernel>>;

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/classification/detail/quadratic_bayes.ipp>
#endif
