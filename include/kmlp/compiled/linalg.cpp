#include <kmlp/detail/gram/matrix.ipp>
#include <kmlp/detail/linalg/cholesky.ipp>
#include <kmlp/detail/linalg/lbfgs.ipp>

namespace kmlp::detail {

template class CholeskyFactor<float>;
template class CholeskyFactor<double>;
template class Lbfgs<double>;

template void fill_rows(const GramColumns<float>&, Rows, Index, Index, float*, Index);
template void fill_rows(const GramColumns<double>&, Rows, Index, Index, double*, Index);
template SymmetricMatrix<float> kernel_matrix(const GramSource<float>&, Rows, ThreadTeam&,
                                              FunctionRef<void()>, Index);
template SymmetricMatrix<double> kernel_matrix(const GramSource<double>&, Rows, ThreadTeam&,
                                               FunctionRef<void()>, Index);
template RowMatrix<double> kernel_block(const GramColumns<float>&, Rows, ThreadTeam&,
                                        FunctionRef<void()>);
template RowMatrix<double> kernel_block(const GramColumns<double>&, Rows, ThreadTeam&,
                                        FunctionRef<void()>);

}  // namespace kmlp::detail
