#include <kmlp/neural/detail/network_engine.ipp>
#include <kmlp/neural/detail/single_layer_engine.ipp>

namespace kmlp::detail {

template class NetworkEngine<float>;
template class NetworkEngine<double>;
template class SingleLayerEngine<float>;
template class SingleLayerEngine<double>;

}  // namespace kmlp::detail
