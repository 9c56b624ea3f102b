#pragma once
#include <kmlp/detail/gram/kernel_adapter.hpp>
#include <kmlp/detail/gram/predictor.hpp>
#include <kmlp/detail/model/one_row.hpp>
#include <kmlp/detail/util/random.hpp>
#include <utility>
#include <vector>

namespace kmlp::detail {

/// Whether a model with this kernel has a gradient by its input.
template <class Kernel, class Scalar>
concept HasInputGradient = OnFeatures<Kernel> && DifferentiableKernel<Kernel, Scalar>;

/// A `Predictor` that remembers the types of its kernel and samples, for what needs them: showing
/// them to the user, and saving them.
template <class Kernel, class Scalar>
class KernelExpansion : public Predictor<Scalar> {
 public:
  using Samples = SamplesFor<Kernel, Scalar>;
  using OneSample = OneSampleFor<Kernel, Scalar>;

  /// `landmarks` are the samples of `solution.rows`, with the same kernel.
  KernelExpansion(Kernel kernel, LandmarksPtr<Scalar> landmarks, DualSolution solution,
                  bool any_width = false)
      : Predictor<Scalar>(std::move(landmarks), std::move(solution), any_width),
        kernel_(std::move(kernel)) {}

  [[nodiscard]] const Kernel& kernel() const { return kernel_; }

  /// The landmarks: a matrix of features, or a reference to a vector of objects.
  [[nodiscard]] decltype(auto) samples() const {
    if constexpr (OnObjects<Kernel>) {
      return this->landmarks().template objects<OneSample>();
    } else {
      return this->landmarks().dense_samples();
    }
  }

  /// Writes the `outputs()` values of one sample.
  void evaluate_one(const OneSample& x, double* out) const {
    if constexpr (OnObjects<Kernel>) {
      this->evaluate_object(std::addressof(x), out);
    } else {
      this->evaluate_numbers(x, out);
    }
  }

  /// The same, into a span of any scalar type, whose size it checks.
  template <class Number>
  void outputs_of_one(const OneSample& x, std::span<Number> out) const {
    check_room(std::ssize(out), this->outputs());
    write_as<double>(out, [&](std::span<double> values) { evaluate_one(x, values.data()); });
  }

  /// Calls `action` with one sample as `AnySamples`.
  static auto with_one(const OneSample& x, const auto& action) {
    if constexpr (OnObjects<Kernel>) {
      return action(AnySamples<Scalar>(Samples(std::span(std::addressof(x), 1))));
    } else {
      const MatrixView<Scalar> row(Eigen::Map<const RowMatrix<Scalar>>(x.data(), 1, x.size()));
      return action(AnySamples<Scalar>(row));
    }
  }

  /// A `GradientOfPair`, which borrows the kernel.
  [[nodiscard]] auto kernel_gradient() const {
    return [this](PairGradient<Scalar>& pair, const Scalar* w, const Scalar* x, Scalar* g) {
      pair_gradient(kernel_, pair, w, x, g);
    };
  }

  template <class Number>
  void input_gradient(const VectorView<Scalar>& x, std::span<Number> out) const {
    write_as<double>(out,
                     [&](std::span<double> own) { this->gradient(x, kernel_gradient(), own); });
  }

  template <class Number = Scalar>
  [[nodiscard]] RowMatrix<Number> input_gradient(const VectorView<Scalar>& x) const {
    RowMatrix<Number> result(this->outputs(), x.size());
    input_gradient(x, span_of(result));
    return result;
  }

  void save(const StateWriter& out) const {
    out("kernel", kernel_);
    out("solution", this->solution());
    out("any_width", this->takes_any_width());
    if constexpr (OnObjects<Kernel>) {
      out("samples", samples());
    } else {
      this->landmarks().save(out);
    }
  }

  /// The file's parameters are read into `kernel`.
  [[nodiscard]] static KernelExpansion load(const StateReader& in, Kernel kernel) {
    in("kernel", kernel);
    validate_kernel(kernel);
    DualSolution solution = DualSolution::read(in.at("solution"));
    LandmarksPtr<Scalar> landmarks =
        load_landmarks(in, make_block_kernel<Scalar>(kernel), solution.rows);
    return {std::move(kernel), std::move(landmarks), std::move(solution),
            in.get<bool>("any_width")};
  }

 private:
  [[nodiscard]] static LandmarksPtr<Scalar> load_landmarks(const StateReader& in,
                                                           const BlockKernelPtr<Scalar>& kernel,
                                                           Rows rows) {
    if constexpr (OnObjects<Kernel>) {
      const auto objects = in.get<std::vector<OneSample>>("samples");
      in.require(objects.size() == rows.size(), "has the wrong number of samples");
      return Landmarks<Scalar>::make(kernel, Samples(objects), first_indices(std::ssize(rows)));
    } else {
      return Landmarks<Scalar>::load(in, kernel, rows);
    }
  }

  Kernel kernel_;
};

}  // namespace kmlp::detail
