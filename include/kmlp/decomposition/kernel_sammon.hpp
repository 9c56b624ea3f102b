#pragma once
#include <kmlp/extend/expansion_model.hpp>
#include <string_view>
#include <vector>

namespace kmlp {

/// The options of `KernelSammon`.
struct KernelSammonOptions {
  int components = 2;  ///< The dimensions of the map.
  /// It has converged when a step lowers the stress by less than this share of the first stress.
  double tolerance = 1e-6;
  Index max_iterations = 1000;  ///< Of L-BFGS.
  int threads = 0;              ///< 0 means all cores.

  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    require_at_least("components", components, 1);
    require_positive("tolerance", tolerance);
    require_at_least("max_iterations", static_cast<double>(max_iterations), 0);
    require_at_least("threads", threads, 0);
  }

  /// Lists the members by name, for files and searches.
  static void fields(auto& self, auto&& visit) {
    visit("components", self.components);
    visit("tolerance", self.tolerance);
    visit("max_iterations", self.max_iterations);
    visit("threads", self.threads);
  }
};

namespace detail {

/// `Real` is always `double`, so that only a program which uses the model compiles its solver.
template <class Real>
struct SammonTrainer {
  using Options = KernelSammonOptions;
  static constexpr bool keeps_samples_only = true;

  /// Of equal rows it keeps the first, with the weight of all.
  struct Fitted {
    RowMatrix<Real> map{};  ///< A row for each component, and a column for each row that is kept.
    ColumnVector<Real> weights{};
    ColumnVector<Real> diagonal{};
    double rounding = 0;  ///< The relative error of a kernel value.

    void place(const extend::KernelRows& k, extend::MatrixSpan places) const;

    static void fields(auto& self, auto&& visit) {
      visit("map", self.map);
      visit("weights", self.weights);
      visit("diagonal", self.diagonal);
      visit("rounding", self.rounding);
    }
  };

  static extend::TrainingResult<Fitted> train(const Options& options,
                                              const extend::TrainingSet& data);

  static bool accepts(const Fitted& fitted, const extend::Expansion& f) {
    const Index rows = std::ssize(f.rows);
    return fitted.map.size() > 0 && fitted.map.cols() == rows && fitted.weights.size() == rows &&
           fitted.diagonal.size() == rows;
  }
};

}  // namespace detail

/// Sammon's mapping (1969) of the distances D in a kernel's feature space. It places the rows in a
/// few dimensions, at distances d, so that small distances are kept best. It starts from kernel
/// PCA, and minimises
///
///     stress = sum_ij w_i w_j (D_ij - d_ij)^2 / D_ij  /  sum_ij w_i w_j D_ij.
///
///     KernelSammon<RBF> model;
///     model.fit(X);
///     RowMatrix<double> map = model.transform(X);
///
/// Time and memory grow with rows^2. From its base it also has `options`, `kernel` and `report`.
template <class Kernel, class Scalar = double>
class KernelSammon : public extend::ExpansionModel<KernelSammon<Kernel, Scalar>, Kernel, Scalar,
                                                   detail::SammonTrainer<double>> {
  using Base = extend::ExpansionModel<KernelSammon, Kernel, Scalar, detail::SammonTrainer<double>>;
  static_assert(!Base::takes_kernel_matrix,
                "kmlp: KernelSammon needs k(x, x) of new samples, which Precomputed lacks");

 public:
  using typename Base::OneSample;
  using typename Base::Samples;
  /// What it learns.
  static constexpr Task task = Task::transformation;
  /// Its name in model files and messages.
  static constexpr std::string_view name = "KernelSammon";

  /// Takes nothing, the options, or a kernel and the options.
  using Base::Base;

  /// These also take a `Dataset`.
  using Base::fit;
  using Base::predict;
  using Base::transform;

  /// Cancellation or the time limit throws `Interrupted`.
  FitReport fit(const Samples& samples, const FitControl& control = {}) {
    return this->train(samples, control);
  }

  /// A training row gets its place in the map. Any other starts at its nearest one's, and moves to
  /// a minimum of its own stress against the map.
  [[nodiscard]] RowMatrix<Scalar> transform(const Samples& samples) const {
    return this->from_kernel_rows(samples, component_count(), write_places())
        .template cast<Scalar>();
  }
  /// The same for one sample.
  [[nodiscard]] ColumnVector<Scalar> transform_one(const OneSample& x) const {
    ColumnVector<Scalar> place(component_count());
    transform_one(x, std::span(place.data(), place.size()));
    return place;
  }
  /// Writes it to `components`, without allocating.
  void transform_one(const OneSample& x, std::span<Scalar> components) const {
    this->from_kernel_row(x, component_count(), components, write_places());
  }

  /// The number of columns that `transform` gives.
  [[nodiscard]] Index component_count() const { return this->fitted_values().map.rows(); }

  /// `transform` and `transform_one`, by the names that a pipeline or an `AnyModel` calls.
  [[nodiscard]] RowMatrix<Scalar> predict(const Samples& samples) const {
    return transform(samples);
  }
  /// The same for one sample.
  [[nodiscard]] ColumnVector<Scalar> predict_one(const OneSample& x) const {
    return transform_one(x);
  }
  /// The same into a span.
  void predict_one(const OneSample& x, std::span<Scalar> components) const {
    transform_one(x, components);
  }

  /// That of the training rows, from 0 for a perfect map to 1 for a single point.
  [[nodiscard]] double stress() const { return this->report().objective; }

 private:
  [[nodiscard]] auto write_places() const {
    return [this](const auto& k, auto out) { this->fitted_values().place(k, out); };
  }
};

/// Deduces the template arguments.
template <class Kernel>
KernelSammon(Kernel, KernelSammonOptions = {}) -> KernelSammon<extend::KernelFor<Kernel>>;

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/decomposition/detail/sammon.ipp>
#endif
