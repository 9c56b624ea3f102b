#include <kmlp/preprocessing/any_scaler.ipp>
#include <kmlp/preprocessing/detail/pipeline_engine.ipp>
#include <kmlp/preprocessing/detail/target_units.ipp>
#include <kmlp/preprocessing/robust_scalers.ipp>
#include <kmlp/preprocessing/scalers.ipp>

namespace kmlp::detail {

template void TargetUnits::unscale(float*, Index, Index) const;
template void TargetUnits::unscale(double*, Index, Index) const;

}  // namespace kmlp::detail
