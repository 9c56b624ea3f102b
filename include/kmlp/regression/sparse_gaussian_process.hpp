#pragma once
#include <cstdint>
#include <kmlp/detail/gram/gaussian_process_kernels.hpp>
#include <kmlp/extend/expansion_model.hpp>
#include <kmlp/extend/linear_algebra.hpp>
#include <kmlp/kernels/per_feature.hpp>
#include <kmlp/kernels/rbf.hpp>
#include <kmlp/kernels/scaled.hpp>
#include <optional>
#include <string_view>
#include <vector>

namespace kmlp {

/// The options of `SparseGaussianProcess`.
struct SparseGaussianProcessOptions {
  int inducing = 1000;            ///< So many training rows, or all if there are fewer.
  std::optional<double> noise{};  ///< The variance of an observation's error. Unset: it is learned.
  /// Learning has converged when a step raises the bound by less than this for each row.
  double tolerance = 1e-3;
  Index max_iterations = 100;  ///< Of each stage of learning.
  std::uint64_t seed = 0;      ///< Of the random choices.
  int threads = 0;             ///< 0 means all cores.

  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    require_at_least("inducing", inducing, 1);
    if (noise) require_positive("noise", *noise);
    require_positive("tolerance", tolerance);
    require_at_least("max_iterations", static_cast<double>(max_iterations), 0);
    require_at_least("threads", threads, 0);
  }

  /// Lists the members by name, for files and searches.
  static void fields(auto& self, auto&& visit) {
    visit("inducing", self.inducing);
    visit("noise", self.noise);
    visit("tolerance", self.tolerance);
    visit("max_iterations", self.max_iterations);
    visit("seed", self.seed);
    visit("threads", self.threads);
  }
};

namespace detail {

/// `Real` is always `double`, so that only a program which uses the model compiles its solver.
template <class Real>
struct TitsiasTrainer {
  using Options = SparseGaussianProcessOptions;

  /// The expansion gives the mean. titsias.ipp explains the letters.
  struct Fitted {
    double noise = 0;
    double jitter = 0;
    std::vector<double> b{};                    ///< The lower triangle of B, row by row.
    extend::Cholesky<Real> prior_factor{};      ///< Of K_mm. `restore` computes these two.
    extend::Cholesky<Real> posterior_factor{};  ///< Of B.

    /// The roots of the posterior variances plus `added`.
    void deviations(const extend::KernelRows& k, double added, extend::MatrixSpan out) const;

    static void fields(auto& self, auto&& visit) {
      visit("noise", self.noise);
      visit("jitter", self.jitter);
      visit("precision", self.b);
    }
  };

  static extend::TrainingResult<Fitted> train(const Options& options,
                                              const extend::TrainingSet& data,
                                              extend::LearnedKernel& kernel);
  static void restore(Fitted& fitted, const extend::TrainingSet& kept);

  static bool accepts(const Fitted& fitted, const extend::Expansion& f) {
    const std::size_t m = f.rows.size();
    return f.coefficients.cols() == 1 && fitted.b.size() == m * (m + 1) / 2 && fitted.noise > 0;
  }
};

}  // namespace detail

/// Gaussian process regression for many rows, by Titsias's variational approximation (2009). It
/// sums up n rows at m inducing ones, in time n m^2 and memory m^2. With all rows as inducing rows
/// it equals `GaussianProcess`. A row of weight w has the noise variance noise / w.
///
///     auto gp = standardized(SparseGaussianProcess<>{});
///     gp.fit(X, y);
///     ColumnVector<double> spread = gp.predict_std(X_new, Noise::included);
///
/// If no kernel is passed, or one wrapped in `from_data`, it learns the kernel's parameters by
/// maximising a lower bound on the marginal likelihood. It computes in double. From its base it
/// also has `options`, `kernel`, `report`, and `support_rows`, which are the inducing ones.
template <class Kernel = Scaled<PerFeature<RBF>>>
class SparseGaussianProcess
    : public extend::ExpansionModel<SparseGaussianProcess<Kernel>, Kernel, double,
                                    detail::TitsiasTrainer<double>> {
  using Base =
      extend::ExpansionModel<SparseGaussianProcess, Kernel, double, detail::TitsiasTrainer<double>>;
  static_assert(!Base::takes_kernel_matrix,
                "kmlp: a Gaussian process needs k(x, x) of new samples, which Precomputed lacks");

 public:
  using typename Base::OneSample;
  using typename Base::Samples;
  /// What it learns.
  static constexpr Task task = Task::regression;
  /// Its name in model files and messages.
  static constexpr std::string_view name = "SparseGaussianProcess";

  /// Takes nothing, the options, or a kernel and the options.
  using Base::Base;

  /// The Jacobian of `predict` at one sample, with a column for each feature.
  using Base::input_gradient;

  /// These also take a `Dataset`.
  using Base::fit;
  using Base::predict;
  using Base::predict_std;

  /// Cancellation or the time limit throws `Interrupted`.
  FitReport fit(const Samples& samples, const VectorView<double>& targets,
                const FitControl& control = {}) {
    return this->train(samples, targets, control);
  }

  /// The posterior mean at each sample, or at one.
  [[nodiscard]] ColumnVector<double> predict(const Samples& samples) const {
    return this->outputs(samples);
  }
  /// The same for one sample.
  [[nodiscard]] double predict_one(const OneSample& x) const { return this->output_of_one(x); }

  /// The posterior standard deviation, of the function or of a new observation of weight 1.
  [[nodiscard]] ColumnVector<double> predict_std(const Samples& samples,
                                                 Noise noise = Noise::excluded) const {
    return this->from_kernel_rows(samples, 1, write_deviations(noise));
  }
  /// The same for one sample.
  [[nodiscard]] double predict_std_one(const OneSample& x, Noise noise = Noise::excluded) const {
    double deviation = 0;
    this->from_kernel_row(x, 1, std::span(&deviation, 1), write_deviations(noise));
    return deviation;
  }

  /// The lower bound on log p(y | X).
  [[nodiscard]] double evidence_bound() const { return -this->report().objective; }

  /// The variance of an observation's error, whether given or learned.
  [[nodiscard]] double noise() const { return this->fitted_values().noise; }

  /// What was added to the diagonal of the inducing rows' kernel matrix.
  [[nodiscard]] double jitter() const { return this->fitted_values().jitter; }

 private:
  [[nodiscard]] auto write_deviations(Noise noise) const {
    return [this, added = noise == Noise::included ? this->noise() : 0](const auto& k, auto out) {
      this->fitted_values().deviations(k, added, out);
    };
  }
};

/// Deduces the template arguments.
template <class Kernel>
SparseGaussianProcess(Kernel, SparseGaussianProcessOptions = {})
    -> SparseGaussianProcess<extend::KernelFor<Kernel>>;
/// Deduces the template arguments.
SparseGaussianProcess(SparseGaussianProcessOptions) -> SparseGaussianProcess<>;

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/regression/detail/titsias.ipp>
#endif
