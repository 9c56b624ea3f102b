// Eigen's products and decompositions share their inner loops, so one file compiles them all.
#include <kmlp/detail/linalg/dense.ipp>
#include <kmlp/detail/linalg/indefinite.ipp>

namespace kmlp::detail {

template RowMatrix<double> product(const RowMatrix<double>&, const RowMatrix<double>&,
                                   FunctionRef<void()>);
template RowMatrix<double> row_products(const RowMatrix<double>&, const RowMatrix<double>&,
                                        FunctionRef<void()>);
template Eigenpairs<double> all_eigenpairs(const RowMatrix<double>&, FunctionRef<void()>);
template class IndefiniteSolver<double>;

}  // namespace kmlp::detail
