#pragma once

/// The kernels of Gaussian processes whose loops the compiled library holds: the default ones,
/// those of an `AnyModel`, and `AnyKernel`. A program compiles the loops of any other itself.
#ifdef KMLP_COMPILED
#include <kmlp/detail/gram/parameter_gradient.hpp>
#include <kmlp/kernels/any_kernel.hpp>
#include <kmlp/kernels/per_feature.hpp>
#include <kmlp/kernels/rbf.hpp>
#include <kmlp/kernels/scaled.hpp>

namespace kmlp::detail {

extern template BlockKernelPtr<double> make_block_kernel<double>(const Scaled<PerFeature<RBF>>&);
extern template BlockKernelPtr<double> make_block_kernel<double>(
    const Scaled<PerFeature<AnyKernel>>&);
extern template std::unique_ptr<AdjustableKernel> make_adjustable(Scaled<PerFeature<RBF>>&);
extern template std::unique_ptr<AdjustableKernel> make_adjustable(Scaled<PerFeature<AnyKernel>>&);
extern template std::unique_ptr<AdjustableKernel> make_adjustable(AnyKernel&);
extern template std::unique_ptr<AdjustableKernel> make_adjustable(KernelFormula&);
extern template BlockKernelPtr<double> make_block_kernel<double>(const Scaled<RBF>&);
extern template BlockKernelPtr<double> make_block_kernel<double>(const Scaled<AnyKernel>&);
extern template std::unique_ptr<AdjustableKernel> make_adjustable(Scaled<RBF>&);
extern template std::unique_ptr<AdjustableKernel> make_adjustable(Scaled<AnyKernel>&);

}  // namespace kmlp::detail
#endif
