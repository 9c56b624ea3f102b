#include <kmlp/detail/gram/gaussian_process_kernels.hpp>

namespace kmlp::detail {

template BlockKernelPtr<double> make_block_kernel<double>(const Scaled<PerFeature<RBF>>&);
template BlockKernelPtr<double> make_block_kernel<double>(const Scaled<PerFeature<AnyKernel>>&);
template std::unique_ptr<AdjustableKernel> make_adjustable(Scaled<PerFeature<RBF>>&);
template std::unique_ptr<AdjustableKernel> make_adjustable(Scaled<PerFeature<AnyKernel>>&);
template std::unique_ptr<AdjustableKernel> make_adjustable(AnyKernel&);
template BlockKernelPtr<double> make_block_kernel<double>(const Scaled<RBF>&);
template BlockKernelPtr<double> make_block_kernel<double>(const Scaled<AnyKernel>&);
template std::unique_ptr<AdjustableKernel> make_adjustable(Scaled<RBF>&);
template std::unique_ptr<AdjustableKernel> make_adjustable(Scaled<AnyKernel>&);

}  // namespace kmlp::detail
