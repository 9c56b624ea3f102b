#include <kmlp/detail/gram/compiled_kernels.hpp>
#include <kmlp/detail/gram/kernel_gradient.hpp>

namespace kmlp::detail {

#define KMLP_INSTANTIATE(Kernel)                                          \
  template BlockKernelPtr<float> make_block_kernel<float>(const Kernel&); \
  template BlockKernelPtr<double> make_block_kernel<double>(const Kernel&);
KMLP_FOR_EACH_COMPILED_KERNEL(KMLP_INSTANTIATE)
#undef KMLP_INSTANTIATE

KMLP_PAIR_GRADIENT(, AnyKernel)
template KernelGradient<float> make_kernel_gradient<float>(const AnyKernel&);
template KernelGradient<double> make_kernel_gradient<double>(const AnyKernel&);

}  // namespace kmlp::detail
