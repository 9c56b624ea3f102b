#include <kmlp/core/parameters.ipp>
#include <kmlp/detail/model/fitting.ipp>
#include <kmlp/detail/model/fold_choice.ipp>
#include <kmlp/detail/model/regularization_path.ipp>
#include <kmlp/detail/model/state.ipp>
#include <kmlp/detail/stream/sampling.ipp>
#include <kmlp/detail/stream/stream.ipp>
#include <kmlp/detail/util/parameter_list.ipp>
#include <kmlp/io/sample_rows.ipp>
#include <kmlp/kernels/detail/kernel_choice.ipp>
#include <kmlp/preprocessing/data_warnings.ipp>

namespace kmlp::detail {

template void StateWriter::put_stored(const std::int64_t*, Index, Index) const;
template void StateWriter::put_stored(const float*, Index, Index) const;
template void StateWriter::put_stored(const double*, Index, Index) const;
template void StateWriter::put_stored(const std::string*, Index, Index) const;
template const std::vector<std::int64_t>& StateReader::stored_items<std::int64_t>() const;
template const std::vector<float>& StateReader::stored_items<float>() const;
template const std::vector<double>& StateReader::stored_items<double>() const;
template const std::vector<std::string>& StateReader::stored_items<std::string>() const;

}  // namespace kmlp::detail
