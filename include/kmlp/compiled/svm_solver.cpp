#include <kmlp/svm/detail/machine.ipp>

namespace kmlp::detail {

template struct MachineTrainer<float>;
template struct MachineTrainer<double>;

}  // namespace kmlp::detail
