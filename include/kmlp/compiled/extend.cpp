#include <kmlp/detail/gram/ridge_fit.ipp>
#include <kmlp/extend/detail/kernel_learner.ipp>
#include <kmlp/extend/detail/training_set.ipp>
#include <kmlp/extend/linear_algebra.ipp>

namespace kmlp::detail {

template DualFit<RidgeFittedValues> fit_ridge(const DualTask<float>&, std::optional<double>, bool,
                                              bool, RidgeWarmStart<float>&);
template DualFit<RidgeFittedValues> fit_ridge(const DualTask<double>&, std::optional<double>, bool,
                                              bool, RidgeWarmStart<double>&);
template class PublicTask<float>;
template class PublicTask<double>;
template class KernelLearner<double>;

}  // namespace kmlp::detail

namespace kmlp::extend {

template RowMatrix<double> row_products(const RowMatrix<double>&, const RowMatrix<double>&,
                                        const Workers&);
template RowMatrix<double> own_products(const RowMatrix<double>&, const Workers&);
template class Cholesky<double>;
template Eigenpairs<double> eigenpairs(const RowMatrix<double>&, const Workers&);
template Eigenpairs<double> largest_eigenpairs(
    Index, Index, const std::function<RowMatrix<double>(const RowMatrix<double>&)>&, double,
    const Workers&);

}  // namespace kmlp::extend
