#include <kmlp/regression/detail/rfm/calibration.ipp>
#include <kmlp/regression/detail/rfm/cells.ipp>
#include <kmlp/regression/detail/rfm/feature_machine.ipp>

namespace kmlp::detail {

template struct CellTree<float>;
template struct CellTree<double>;
template struct FeatureMachine<float>;
template struct FeatureMachine<double>;

}  // namespace kmlp::detail
