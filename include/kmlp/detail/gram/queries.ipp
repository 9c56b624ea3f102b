#pragma once
#include <kmlp/detail/gram/queries.hpp>

namespace kmlp::detail {

template <class Scalar>
Queries<Scalar>::Queries(SampleKind kind, const AnySamples<Scalar>& samples, Index first,
                         Index last)
    : first_(first), queries_(static_cast<std::size_t>(last - first)) {
  Query<Scalar>* query = queries_.data();
  if (kind == SampleKind::objects) {
    for (Index row = first; row < last; ++row) *query++ = Query<Scalar>::plain(samples.object(row));
  } else if (samples.numbers().is_sparse()) {
    for (Index row = first; row < last; ++row) {
      const Entries<Scalar> x = samples.numbers().sparse()[row];
      *query++ = {nullptr, x.data(), static_cast<int>(x.size()), squared_norm(x)};
    }
  } else {
    const MatrixView<Scalar>& x = samples.numbers().dense();
    const Index most = kind == SampleKind::features ? Query<Scalar>::most_listed(x.cols()) : -1;
    Entry<Scalar>* scratch = entries_.reserve(most * (last - first));
    for (Index row = first; row < last; ++row, ++query) {
      *query = Query<Scalar>::of(x.row_data(row), x.cols(), scratch, most);
      scratch += std::max(0, query->count);
    }
  }
}

}  // namespace kmlp::detail
