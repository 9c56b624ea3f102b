#pragma once
#include <kmlp/detail/gram/kernel_adapter.hpp>
#include <kmlp/detail/linalg/symmetric_matrix.hpp>
#include <kmlp/detail/simd/pack.hpp>
#include <kmlp/detail/util/parameter_list.hpp>
#include <kmlp/detail/util/threads.hpp>
#include <kmlp/kernels/detail/lanes.hpp>
#include <memory>
#include <span>
#include <vector>

/// Derivatives of a kernel matrix by the kernel's real parameters, those of type `double`.
namespace kmlp::detail {

/// One panel of the sum of W_ij k(x_i, x_j): `panel_width` samples x_i, against the first `rows` of
/// all samples x_j.
struct WeightedPanel {
  const double* panel;  ///< The x_i, laid out as a panel.
  const MatrixView<double>& samples;
  Index rows;
  const double* weights;  ///< That panel of W.
};

inline namespace KMLP_ISA {

/// sums[p] += sum_ij W_ij dk(x_i, x_j) / d(parameter p), lane by lane. `derivatives` is scratch for
/// as many packs.
template <class Kernel>
KMLP_TUNED void add_weighted_derivatives(const Kernel& kernel, const WeightedPanel& part,
                                         std::span<Pack<double>> sums, Pack<double>* derivatives) {
  constexpr Index width = panel_width<double>;
  for (Index j = 0; j < part.rows; ++j) {
    for (Index at = 0; at < width; at += pack_size<double>) {
      const Pairs<double> pairs{
          {part.panel + at, width}, {part.samples.row_data(j)}, part.samples.cols()};
      Pack<double>* cursor = derivatives;
      static_cast<void>(Lanes::values(kernel, pairs, &cursor));
      const Pack<double> w = load(part.weights + j * width + at);
      for (std::size_t p = 0; p < sums.size(); ++p) sums[p] += w * derivatives[p];
    }
  }
}

template <class Kernel, class T>
void write_panel_gradient(const Kernel& kernel, const WeightedPanel& part, std::span<T> gradient) {
  std::vector<Pack<T>> sums(gradient.size(), broadcast<T>(0));
  std::vector<Pack<T>> derivatives(gradient.size());
  add_weighted_derivatives(kernel, part, sums, derivatives.data());
  for (std::size_t p = 0; p < sums.size(); ++p) gradient[p] = sums[p].sum();
}

}  // namespace KMLP_ISA

/// A kernel without its type, whose parameters can be changed and differentiated by.
class AdjustableKernel {
 public:
  AdjustableKernel() = default;
  AdjustableKernel(const AdjustableKernel&) = delete;
  AdjustableKernel& operator=(const AdjustableKernel&) = delete;
  virtual ~AdjustableKernel() = default;

  /// Setting one of them changes the kernel.
  [[nodiscard]] virtual const ParameterList& parameters() const = 0;

  /// A copy of the kernel, with its present parameters.
  [[nodiscard]] virtual BlockKernelPtr<double> snapshot() const = 0;

  /// Whether `panel_gradient` may be called.
  [[nodiscard]] virtual bool has_derivatives() const = 0;

  /// Writes the derivative of that part of the sum by each real parameter.
  virtual void panel_gradient(const WeightedPanel& part, std::span<double> gradient) const = 0;
};

template <class Kernel>
class AdjustableKernelOf final : public AdjustableKernel {
 public:
  explicit AdjustableKernelOf(Kernel& kernel) : kernel_(kernel), parameters_(kernel) {}

  [[nodiscard]] const ParameterList& parameters() const override { return parameters_; }
  [[nodiscard]] BlockKernelPtr<double> snapshot() const override {
    return make_block_kernel<double>(kernel_);
  }
  [[nodiscard]] bool has_derivatives() const override { return is_analytic; }
  void panel_gradient([[maybe_unused]] const WeightedPanel& part,
                      [[maybe_unused]] std::span<double> gradient) const override {
    if constexpr (is_analytic) write_panel_gradient(kernel_, part, gradient);
  }

 private:
  static constexpr bool is_analytic = OnFeatures<Kernel> && Lanes::serve<Kernel, true>();

  Kernel& kernel_;
  ParameterList parameters_;
};

/// The result borrows `kernel`, and changes it.
template <class Kernel>
[[nodiscard]] std::unique_ptr<AdjustableKernel> make_adjustable(Kernel& kernel) {
  return std::unique_ptr<AdjustableKernel>(new AdjustableKernelOf<Kernel>(kernel));
}

/// The gradient of the sum of W_ij k(x_i, x_j) over j <= i, in the order of the real parameters in
/// the kernel's list. W must be 0 above the diagonal and in its padding. `T` is always `double`.
template <class T>
[[nodiscard]] std::vector<T> parameter_gradient(AdjustableKernel& kernel,
                                                const AnySamples<T>& samples,
                                                const SymmetricMatrix<T>& w, ThreadTeam& team,
                                                FunctionRef<void()> check);

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/detail/gram/parameter_gradient.ipp>
#endif
