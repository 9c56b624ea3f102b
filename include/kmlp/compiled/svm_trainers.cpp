#include <kmlp/svm/detail/one_class_trainer.ipp>
#include <kmlp/svm/detail/svc_trainer.ipp>
#include <kmlp/svm/detail/svr_trainer.ipp>
#include <kmlp/svm/detail/voting.ipp>
#include <kmlp/svm/detail/warm_start.ipp>

namespace kmlp::detail {

template class SvmWarmStart<float>;
template struct OneClassTrainer<float>;
template struct SvcTrainer<float, SVCOptions>;
template struct SvcTrainer<float, NuSVCOptions>;
template struct SvrTrainer<float, SVROptions>;
template struct SvrTrainer<float, NuSVROptions>;
template void Voting::probabilities(double*, float*) const;

template class SvmWarmStart<double>;
template struct OneClassTrainer<double>;
template struct SvcTrainer<double, SVCOptions>;
template struct SvcTrainer<double, NuSVCOptions>;
template struct SvrTrainer<double, SVROptions>;
template struct SvrTrainer<double, NuSVROptions>;
template void Voting::probabilities(double*, double*) const;

}  // namespace kmlp::detail
