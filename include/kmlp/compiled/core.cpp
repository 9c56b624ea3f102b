#include <kmlp/core/class_weights.ipp>
#include <kmlp/core/control.ipp>
#include <kmlp/core/dataset.ipp>
#include <kmlp/core/error.ipp>
#include <kmlp/core/folds.ipp>
#include <kmlp/core/model_outputs.ipp>
#include <kmlp/core/weights.ipp>
#include <kmlp/detail/util/cgroups.ipp>
#include <kmlp/detail/util/checks.ipp>
#include <kmlp/detail/util/labels.ipp>
#include <kmlp/detail/util/memory.ipp>
#include <kmlp/detail/util/spare_memory.ipp>
#include <kmlp/detail/util/sparse_rows.ipp>
#include <kmlp/detail/util/statistics.ipp>
#include <kmlp/detail/util/text.ipp>
#include <kmlp/detail/util/threads.ipp>
#include <kmlp/kernels/detail/data_scale.ipp>

namespace kmlp::detail {

template void check_finite(std::string_view, const MatrixView<float>&);
template void check_finite(std::string_view, const MatrixView<double>&);
template void check_finite(std::string_view, const FeatureView<float>&);
template void check_finite(std::string_view, const FeatureView<double>&);
template void check_targets(const MatrixView<float>&, Index);
template void check_targets(const MatrixView<double>&, Index);
template void check_square(const MatrixView<float>&);
template void check_square(const MatrixView<double>&);
template struct SparseRows<float>;
template struct SparseRows<double>;
template RowMatrix<float> take_rows(const MatrixView<float>&, std::span<const Index>);
template RowMatrix<double> take_rows(const MatrixView<double>&, std::span<const Index>);
template FeatureView<float> take_rows(const FeatureView<float>&, std::span<const Index>);
template FeatureView<double> take_rows(const FeatureView<double>&, std::span<const Index>);
template std::vector<ColumnSummary> summarize_columns(const MatrixView<float>&,
                                                      const SampleWeights&);
template std::vector<ColumnSummary> summarize_columns(const MatrixView<double>&,
                                                      const SampleWeights&);
template void summarize_nonzero_columns(const SparseRows<float>&, const SampleWeights&,
                                        FunctionRef<void(Index, const ColumnSummary&)>);
template void summarize_nonzero_columns(const SparseRows<double>&, const SampleWeights&,
                                        FunctionRef<void(Index, const ColumnSummary&)>);
template DataScale scale_of(const MatrixView<float>&, const SampleWeights&);
template DataScale scale_of(const MatrixView<double>&, const SampleWeights&);
template DataScale scale_of(const FeatureView<float>&, const SampleWeights&);
template DataScale scale_of(const FeatureView<double>&, const SampleWeights&);

}  // namespace kmlp::detail
