#include <kmlp/detail/gram/parameter_gradient.ipp>
#include <kmlp/regression/detail/evidence.ipp>
#include <kmlp/regression/detail/posterior.ipp>
#include <kmlp/regression/detail/predictive.ipp>

namespace kmlp::detail {

template std::vector<double> parameter_gradient(AdjustableKernel&, const AnySamples<double>&,
                                                const SymmetricMatrix<double>&, ThreadTeam&,
                                                FunctionRef<void()>);
template class Posterior<double>;
template class Predictive<double>;
template struct Evidence<double>;

}  // namespace kmlp::detail
