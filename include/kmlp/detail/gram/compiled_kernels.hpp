#pragma once
#include <kmlp/detail/gram/kernel_adapter.hpp>
#include <kmlp/kernels/any_kernel.hpp>
#include <kmlp/kernels/spectrum.hpp>
#include <kmlp/kernels/weighted_degree.hpp>

// clang-format off
/// Calls the macro `ACTION(Kernel)` for each kernel whose loops the compiled library holds.
#define KMLP_FOR_EACH_COMPILED_KERNEL(ACTION) \
  ACTION(AnyKernel)                           \
  ACTION(Laplacian)                           \
  ACTION(LaplacianL1)                         \
  ACTION(Linear)                              \
  ACTION(Logistic)                            \
  ACTION(Matern32)                            \
  ACTION(Matern52)                            \
  ACTION(Periodic)                            \
  ACTION(Polynomial)                          \
  ACTION(Precomputed)                         \
  ACTION(RationalQuadratic)                   \
  ACTION(RBF)                                 \
  ACTION(Spectrum)                            \
  ACTION(Tanh)                                \
  ACTION(WeightedDegree)
// clang-format on

#ifdef KMLP_COMPILED
namespace kmlp::detail {

#define KMLP_DECLARE(Kernel)                                                     \
  extern template BlockKernelPtr<float> make_block_kernel<float>(const Kernel&); \
  extern template BlockKernelPtr<double> make_block_kernel<double>(const Kernel&);
KMLP_FOR_EACH_COMPILED_KERNEL(KMLP_DECLARE)
KMLP_DECLARE(KernelFormula)  // In compiled/kernel_formula.cpp.
#undef KMLP_DECLARE

}  // namespace kmlp::detail
#endif
