#include <kmlp/ensemble/detail/auto/auto_engine.ipp>
#include <kmlp/ensemble/detail/blend.ipp>
#include <kmlp/ensemble/detail/ensemble_engine.ipp>

namespace kmlp::detail {

template class AutoEngine<Task::regression>;
template class AutoEngine<Task::classification>;

}  // namespace kmlp::detail
