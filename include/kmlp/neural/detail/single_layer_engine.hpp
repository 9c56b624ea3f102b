#pragma once
#include <kmlp/core/control.hpp>
#include <kmlp/detail/model/state.hpp>
#include <kmlp/extend/search_space.hpp>
#include <kmlp/neural/detail/single_layer_passes.hpp>
#include <kmlp/neural/single_layer.hpp>
#include <memory>
#include <span>
#include <vector>

namespace kmlp::detail {

/// All of `KernelAdaline` and `KernelPerceptron` that does not depend on the kernel's type. Those
/// classes document the calls, and check that the model is fitted before they ask for a result.
template <class Scalar>
class SingleLayerEngine {
 public:
  using Matrix = MatrixView<Scalar>;
  using Vector = VectorView<Scalar>;
  using Choose = ChooseLayerKernel<Scalar>;

  explicit SingleLayerEngine(LearningRule rule, const SingleLayerOptions& given = {})
      : options(given), rule_(rule) {}

  FitReport fit(const Matrix& samples, const Matrix& targets, const FitControl& control,
                Choose choose);
  FitReport fit_labels(const Matrix& samples, const VectorView<double>& labels,
                       const FitControl& control, Choose choose);
  /// The default search space without the axes of the kernel, which it has chosen for these rows.
  [[nodiscard]] extend::SearchSpace search_space(const Matrix& samples,
                                                 const MatrixView<double>& targets,
                                                 const SampleWeights& weights, Choose choose) const;
  void forget() { fitted_.reset(); }

  [[nodiscard]] RowMatrix<Scalar> predict(const Matrix& samples) const;
  [[nodiscard]] ColumnVector<Scalar> predict_one(const Vector& x) const;
  void predict_one(const Vector& x, std::span<Scalar> outputs) const;
  [[nodiscard]] ColumnVector<int> predict_labels(const Matrix& samples) const;
  [[nodiscard]] int predict_label(const Vector& x) const;

  [[nodiscard]] const OutputLayer<Scalar>& layer() const { return fitted_->layer; }
  [[nodiscard]] const std::vector<double>& loss_curve() const { return fitted_->loss_curve; }
  [[nodiscard]] const std::vector<int>& classes() const { return fitted_->classes; }

  /// All but the kernel, whose `passes` the caller loads.
  void save(const StateWriter& out) const;
  void load(const StateReader& in, SharedLayerPasses<Scalar> passes);

  SingleLayerOptions options;

 private:
  struct Fitted {
    OutputLayer<Scalar> layer;
    SharedLayerPasses<Scalar> passes;
    std::vector<int> classes{};
    std::vector<double> loss_curve{};
  };

  FitReport train(const Matrix& samples, const Matrix& targets, std::vector<int> classes,
                  const FitControl& control, Choose choose);

  LearningRule rule_;
  std::shared_ptr<const Fitted> fitted_;  ///< It never changes, so copies of a model share it.
};

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/neural/detail/single_layer_engine.ipp>
#endif
