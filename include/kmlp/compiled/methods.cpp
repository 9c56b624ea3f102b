// The models that are written on the public interface.
#include <kmlp/classification/detail/fisher.ipp>
#include <kmlp/classification/detail/laplace.ipp>
#include <kmlp/classification/detail/neighbors.ipp>
#include <kmlp/classification/detail/quadratic_bayes.ipp>
#include <kmlp/clustering/detail/kmeans.ipp>
#include <kmlp/decomposition/detail/sammon.ipp>
#include <kmlp/regression/detail/titsias.ipp>

namespace kmlp::detail {

template struct FisherTrainer<double>;
template struct LaplaceTrainer<double>;
template struct NeighborsTrainer<double>;
template class ClassGaussian<double>;
template struct QuadraticBayesTrainer<double>;
template struct KMeansTrainer<double>;
template struct SammonTrainer<double>;
template struct TitsiasTrainer<double>;

}  // namespace kmlp::detail
