#include <kmlp/detail/gram/fold_task.ipp>
#include <kmlp/detail/gram/kernel_gram.ipp>
#include <kmlp/detail/gram/landmarks.ipp>
#include <kmlp/detail/gram/predictor.ipp>
#include <kmlp/detail/gram/queries.ipp>
#include <kmlp/detail/gram/samples.ipp>
#include <kmlp/detail/gram/solution.ipp>
#include <kmlp/detail/gram/source.ipp>

namespace kmlp::detail {

template class AnySamples<float>;
template class AnySamples<double>;
template class Queries<float>;
template class Queries<double>;
template class GramColumns<float>;
template class GramColumns<double>;
template class Landmarks<float>;
template class Landmarks<double>;
template void Landmarks<float>::sums<Form::dot_product>(const Tile<float>&) const;
template void Landmarks<double>::sums<Form::dot_product>(const Tile<double>&) const;
template void Landmarks<float>::sums<Form::distance>(const Tile<float>&) const;
template void Landmarks<double>::sums<Form::distance>(const Tile<double>&) const;
template class KernelGram<float>;
template class KernelGram<double>;
template RowMatrix<double> values_at(const DualSolution&, const GramColumns<float>&);
template RowMatrix<double> values_at(const DualSolution&, const GramColumns<double>&);
template class Predictor<float>;
template class Predictor<double>;
template class FoldTask<float>;
template class FoldTask<double>;
template double mean_diagonal(const BlockKernel<float>&, const AnySamples<float>&);
template double mean_diagonal(const BlockKernel<double>&, const AnySamples<double>&);

}  // namespace kmlp::detail
