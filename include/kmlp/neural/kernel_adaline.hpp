#pragma once
#include <kmlp/neural/single_layer.hpp>
#include <string_view>

namespace kmlp {

/// One layer of kernel units with explicit weights, trained by w += eta (t - y) dy/dw. With
/// `Linear` this is the rule of Widrow and Hoff, from w = 0.
template <class Kernel, class Scalar = double>
class KernelAdaline
    : public detail::SingleLayerModel<KernelAdaline<Kernel, Scalar>, Kernel, Scalar> {
  using Base = detail::SingleLayerModel<KernelAdaline, Kernel, Scalar>;

 public:
  static constexpr Task task = Task::regression;
  static constexpr std::string_view name = "KernelAdaline";

  using Base::Base;
  using Base::fit;
  using Base::predict;

  FitReport fit(const MatrixView<Scalar>& samples, const MatrixView<Scalar>& targets,
                const FitControl& control = {}) {
    return this->train(samples, targets, control);
  }

  /// A row of outputs for each sample.
  [[nodiscard]] RowMatrix<Scalar> predict(const MatrixView<Scalar>& samples) const {
    return this->outputs(samples);
  }
  [[nodiscard]] ColumnVector<Scalar> predict_one(const VectorView<Scalar>& x) const {
    return this->outputs_of_one(x);
  }
  /// `outputs` must have room for them exactly.
  void predict_one(const VectorView<Scalar>& x, std::span<Scalar> outputs) const {
    const ColumnVector<Scalar> values = predict_one(x);
    detail::check_room(std::ssize(outputs), values.size());
    std::copy_n(values.data(), values.size(), outputs.begin());
  }

 private:
  friend Base;

  static Scalar judge(const typename Base::Layer& layer, const Scalar* t, Scalar rate,
                      detail::UnitState<Scalar>& state) {
    return layer.compare(t, rate, state);
  }
};

template <class Kernel>
KernelAdaline(Kernel, SingleLayerOptions = {}) -> KernelAdaline<detail::KernelFor<Kernel>>;

}  // namespace kmlp
