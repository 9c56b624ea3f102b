#include <kmlp/decomposition/detail/cca_trainer.ipp>
#include <kmlp/decomposition/detail/nystroem_trainer.ipp>
#include <kmlp/decomposition/detail/pca_trainer.ipp>
#include <kmlp/decomposition/detail/pre_image_search.ipp>
#include <kmlp/kernels/any_kernel.hpp>

namespace kmlp::detail {

template struct PcaTrainer<float>;
template struct PcaTrainer<double>;
template struct CcaTrainer<float>;
template struct CcaTrainer<double>;
template struct NystroemTrainer<float>;
template struct NystroemTrainer<double>;

template PreImages<float> find_pre_images(DistanceToPoint, const MatrixView<double>&,
                                          const DualSolution&, const ComponentStatistics&,
                                          const MatrixView<double>&, int);
template PreImages<double> find_pre_images(DistanceToPoint, const MatrixView<double>&,
                                           const DualSolution&, const ComponentStatistics&,
                                           const MatrixView<double>&, int);
template double distance_to_point(const AnyKernel&, const FeaturePoint&,
                                  const ColumnVector<double>&, ColumnVector<double>&);

}  // namespace kmlp::detail
