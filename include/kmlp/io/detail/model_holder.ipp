#pragma once
#include <kmlp/io/detail/model_holder.hpp>

namespace kmlp::detail {

KMLP_INLINE FeatureView<double> HeldModel::dense_rows(const FeatureView<double>& samples) {
  if (!samples.is_sparse()) return samples;
  return FeatureView<double>::owning(samples.sparse().dense("this model takes dense rows only"));
}

KMLP_INLINE RowMatrix<double> HeldModel::as_matrix(const MatrixView<double>& values) {
  RowMatrix<double> matrix(values.rows(), values.cols());
  std::copy_n(values.data(), values.size(), matrix.data());
  return matrix;
}

KMLP_INLINE double HeldModel::only_output(const MatrixView<double>& outputs) {
  if (outputs.size() != 1)
    throw InvalidData("the model has ", outputs.size(), " outputs; call predict");
  return outputs(0, 0);
}

KMLP_INLINE void HeldModel::throw_lacks(std::string_view what) const {
  throw InvalidParameter(summary.name, " has no ", what);
}

}  // namespace kmlp::detail
