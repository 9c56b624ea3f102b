#include <kmlp/decomposition/detail/pre_image_search.hpp>
#include <kmlp/detail/gram/kernel_gradient.hpp>
#include <kmlp/detail/gram/parameter_gradient.hpp>
#include <kmlp/kernels/kernel_formula.ipp>

namespace kmlp::detail {

template BlockKernelPtr<float> make_block_kernel<float>(const KernelFormula&);
template BlockKernelPtr<double> make_block_kernel<double>(const KernelFormula&);
KMLP_PAIR_GRADIENT(, KernelFormula)
template std::unique_ptr<AdjustableKernel> make_adjustable(KernelFormula&);
template double distance_to_point(const KernelFormula&, const FeaturePoint&,
                                  const ColumnVector<double>&, ColumnVector<double>&);

}  // namespace kmlp::detail
