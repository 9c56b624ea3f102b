#include <kmlp/regression/detail/nystroem_ridge_trainer.ipp>
#include <kmlp/regression/detail/rbf_network_trainer.ipp>

namespace kmlp::detail {

template struct RbfNetworkTrainer<float>;
template struct RbfNetworkTrainer<double>;
template struct NystroemRidgeTrainer<float, Task::regression>;
template struct NystroemRidgeTrainer<double, Task::regression>;
template struct NystroemRidgeTrainer<float, Task::classification>;
template struct NystroemRidgeTrainer<double, Task::classification>;

}  // namespace kmlp::detail
