#pragma once
#include <kmlp/io/detail/model_holder.hpp>

namespace kmlp::detail {

KMLP_INLINE RowMatrix<double> HeldModel::decision_function(
    const FeatureView<double>& /*samples*/) const {
  throw_lacks("decision values");
}

KMLP_INLINE RowMatrix<double> HeldModel::predict_proba(
    const FeatureView<double>& /*samples*/) const {
  throw_lacks("probabilities");
}

KMLP_INLINE ColumnVector<double> HeldModel::predict_std(const FeatureView<double>& /*samples*/,
                                                        Noise /*noise*/) const {
  throw_lacks("standard deviations");
}

KMLP_INLINE RowMatrix<double> HeldModel::predict_interval(
    const FeatureView<double>& /*samples*/) const {
  throw_lacks("intervals");
}

KMLP_INLINE RowMatrix<double> HeldModel::input_gradient(const VectorView<double>& /*x*/) const {
  throw_lacks("input gradient");
}

KMLP_INLINE RowMatrix<double> HeldModel::transform_second(
    const MatrixView<double>& /*second*/) const {
  throw_lacks("second view");
}

KMLP_INLINE PreImages<double> HeldModel::pre_images(
    const MatrixView<double>& /*projections*/) const {
  throw_lacks("pre-images");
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
