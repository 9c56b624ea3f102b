#pragma once
#include <kmlp/core/model.hpp>
#include <kmlp/gram/expansion.hpp>
#include <kmlp/gram/kernel_gram.hpp>
#include <kmlp/kernels/setting.hpp>
#include <optional>
#include <utility>

namespace kmlp::detail {

/// What all models of the form f(x) = sum_i c_i k(x_i, x) + b share.
template <class Derived, class Kernel, class ScalarType, class OptionsType>
class DualModel : public ModelBase<Derived> {
  static_assert(RealScalar<ScalarType>, "kmlp: the scalar type must be float or double");
  static_assert(std::same_as<Kernel, Precomputed> ||
                    KernelPolicy<Kernel, typename SampleOf<Kernel, ScalarType>::Type>,
                "kmlp: this type is no kernel: it lacks a const member value(w, x) that takes two "
                "samples and returns a number, or it cannot be copied");

 public:
  using Scalar = ScalarType;
  using Options = OptionsType;
  /// A `MatrixView`, or a `SampleView` if the kernel names its own `Sample` type.
  using Samples = typename Landmarks<Kernel, Scalar>::Samples;
  using OneSample = typename Landmarks<Kernel, Scalar>::OneSample;
  static constexpr bool takes_kernel_matrix = std::same_as<Kernel, Precomputed>;

  DualModel() = default;
  explicit DualModel(const Options& options) : options_(options) {}
  explicit DualModel(KernelSetting<Kernel> kernel, const Options& options = {})
      : setting_(std::move(kernel)), options_(options) {}

  [[nodiscard]] const Options& options() const { return options_; }

  /// After a fit, the kernel with the parameters that were chosen.
  [[nodiscard]] const Kernel& kernel() const {
    return expansion_ ? expansion_->kernel() : setting_.given();
  }

  /// The samples x_i that the model keeps.
  [[nodiscard]] decltype(auto) support_vectors() const
    requires(!takes_kernel_matrix)
  {
    return expansion().landmarks().samples();
  }

  /// For each support vector, its row in the training data.
  [[nodiscard]] const std::vector<Index>& support_rows() const { return solution().rows; }

  /// With the linear kernel, w = sum_i c_i x_i: a row for each output.
  [[nodiscard]] const RowMatrix<double>& linear_weights() const {
    if (!is_linear(expansion().kernel())) {
      throw InvalidParameter("linear_weights needs the Linear kernel");
    }
    return expansion().linear_weights();
  }

 protected:
  using Set = Landmarks<Kernel, Scalar>;

  [[nodiscard]] const KernelExpansion<Kernel, Scalar>& expansion() const {
    this->require_fitted();
    return *expansion_;
  }
  [[nodiscard]] const DualSolution& solution() const { return expansion().solution(); }

  /// Checks what every fit is given, and returns the kernel to fit with.
  [[nodiscard]] Kernel begin_fit(const Samples& samples, const FitControl& control) const {
    options_.validate();
    Set::check_training(samples);
    control.sample_weights.validate(samples.rows());
    return setting_.resolve([&] {
      if constexpr (OnFeatures<Kernel>) {
        return scale_of(samples, control.sample_weights);
      } else {
        return DataScale{};
      }
    });
  }

  /// The last step of a fit that can throw.
  FitReport end_fit(Kernel kernel, const Samples& samples, DualSolution solution,
                    const FitReport& report) {
    Set landmarks(kernel, samples, solution.rows);
    KernelExpansion<Kernel, Scalar> fitted(std::move(kernel), std::move(landmarks),
                                           std::move(solution));
    expansion_.emplace(std::move(fitted));
    return this->finish_fit(report);
  }

  /// f(x) of a model with one output.
  [[nodiscard]] double value_of_one(const OneSample& x) const {
    double value = 0;
    expansion().evaluate_one(x, &value);
    return value;
  }

 private:
  KernelSetting<Kernel> setting_;
  Options options_;
  std::optional<KernelExpansion<Kernel, Scalar>> expansion_;
};

}  // namespace kmlp::detail
