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

KMLP_INLINE void HeldModel::decision_function_one(const VectorView<double>& x,
                                                  std::span<double> out) const {
  copy_into(decision_function(as_row(x)), out);
}

KMLP_INLINE void HeldModel::predict_proba_one(const VectorView<double>& x,
                                              std::span<double> out) const {
  copy_into(predict_proba(as_row(x)), out);
}

KMLP_INLINE double HeldModel::predict_std_one(const VectorView<double>& x, Noise noise) const {
  return predict_std(as_row(x), noise)[0];
}

KMLP_INLINE void HeldModel::write_gradient(const VectorView<double>& x,
                                           std::span<double> out) const {
  copy_into(input_gradient(x), out);
}

KMLP_INLINE void HeldModel::throw_lacks(std::string_view what) const {
  throw InvalidParameter(summary.name, " has no ", what);
}

}  // namespace kmlp::detail
