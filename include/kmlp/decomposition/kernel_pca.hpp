#pragma once
#include <kmlp/decomposition/detail/pca_trainer.hpp>
#include <kmlp/decomposition/detail/pre_image_search.hpp>
#include <kmlp/decomposition/pre_images.hpp>
#include <kmlp/extend/expansion_model.hpp>
#include <span>
#include <string_view>
#include <vector>

namespace kmlp {

/// The options of `KernelPCA`.
struct KernelPCAOptions {
  int components = 10;  ///< At most so many.
  int threads = 0;      ///< 0 means all cores.

  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    require_at_least("components", components, 1);
    require_at_least("threads", threads, 0);
  }

  /// Lists the members by name, for files and searches.
  static void fields(auto& self, auto&& visit) {
    visit("components", self.components);
    visit("threads", self.threads);
  }
};

/// Kernel principal component analysis (Schölkopf, Smola and Müller, 1998): projections on the
/// directions of largest variance in the kernel's feature space. Each component's sign makes its
/// training projection of largest magnitude positive.
///
///     KernelPCA pca(RBF{.gamma = 2}, {.components = 6});
///     pca.fit(X);
///     RowMatrix<double> scores = pca.transform(X);
///
/// From its base it also has `options`, `kernel`, `report`, `support_rows`, `support_vectors`,
/// `intercepts` and the other accessors of an expansion.
template <class Kernel, class Scalar = double>
class KernelPCA : public extend::ExpansionModel<KernelPCA<Kernel, Scalar>, Kernel, Scalar,
                                                detail::PcaTrainer<Scalar>> {
  using Base = extend::ExpansionModel<KernelPCA, Kernel, Scalar, detail::PcaTrainer<Scalar>>;

 public:
  using typename Base::OneSample;
  using typename Base::Samples;
  /// What it learns.
  static constexpr Task task = Task::transformation;
  /// Its name in model files and messages.
  static constexpr std::string_view name = "KernelPCA";

  /// Takes nothing, the options, or a kernel and the options.
  using Base::Base;

  /// The Jacobian of `transform` at one sample, with a column for each feature.
  using Base::input_gradient;

  /// These also take a `Dataset`.
  using Base::fit;
  using Base::predict;
  using Base::transform;

  /// There is no partial result, so cancellation or the time limit throws `Interrupted`.
  FitReport fit(const Samples& samples, const FitControl& control = {}) {
    return this->train(samples, control);
  }

  /// A row for each sample, and a column for each component.
  [[nodiscard]] RowMatrix<Scalar> transform(const Samples& samples) const {
    return this->outputs(samples);
  }

  /// The same for one sample.
  [[nodiscard]] ColumnVector<Scalar> transform_one(const OneSample& x) const {
    ColumnVector<Scalar> values(this->output_count());
    transform_one(x, std::span(values.data(), values.size()));
    return values;
  }
  /// Writes it to `components`, without allocating.
  void transform_one(const OneSample& x, std::span<Scalar> components) const {
    this->outputs_of_one(x, components);
  }

  /// The number of columns that `transform` gives.
  [[nodiscard]] Index component_count() const { return this->output_count(); }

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

  /// Of the centred kernel matrix, not divided by the number of rows: one for each component.
  [[nodiscard]] const std::vector<double>& eigenvalues() const {
    return this->fitted_values().eigenvalues;
  }
  /// Those that were asked for but gave no component, being negative or 0 up to rounding.
  [[nodiscard]] const std::vector<double>& dropped_eigenvalues() const {
    return this->fitted_values().dropped;
  }
  /// The sum of all eigenvalues, found or not.
  [[nodiscard]] double total_variance() const { return this->fitted_values().trace; }

  /// For each row of projections, the sample whose image lies nearest to that point of feature
  /// space. `pre_images(transform(X))` denoises X.
  [[nodiscard]] PreImages<Scalar> pre_images(const MatrixView<double>& projections) const
    requires DifferentiableKernel<Kernel>
  {
    const auto distance = [this](const detail::FeaturePoint& point, const ColumnVector<double>& z,
                                 ColumnVector<double>& gradient) {
      return detail::distance_to_point(this->kernel(), point, z, gradient);
    };
    return detail::find_pre_images<Scalar>(distance, this->support_vectors(), this->solution(),
                                           this->fitted_values(), projections,
                                           this->options().threads);
  }
};

/// Deduces the template arguments.
template <class Kernel>
KernelPCA(Kernel, KernelPCAOptions = {}) -> KernelPCA<detail::KernelFor<Kernel>>;

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/decomposition/detail/pca_trainer.ipp>
#endif
