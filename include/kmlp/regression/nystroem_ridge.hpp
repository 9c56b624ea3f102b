#pragma once
#include <kmlp/core/stream.hpp>
#include <kmlp/regression/linear_expansion.hpp>
#include <kmlp/regression/nystroem_method.hpp>
#include <string_view>
#include <vector>

namespace kmlp {

/// Kernel ridge regression for any number of rows: `KernelRidge`'s objective, over the functions of
/// some random rows, its centres. Time grows with rows x centres, and memory with centres^2.
///
/// Cancellation or the time limit throws `Interrupted` until the first step, and later ends the fit
/// with a usable model.
template <class Kernel, class Scalar = double>
class NystroemRidge
    : public detail::LinearExpansion<NystroemRidge<Kernel, Scalar>, Kernel, Scalar,
                                     detail::NystroemRidgeMethod<Scalar, Task::regression>> {
  using Base = detail::LinearExpansion<NystroemRidge, Kernel, Scalar,
                                       detail::NystroemRidgeMethod<Scalar, Task::regression>>;

 public:
  static constexpr std::string_view name = "NystroemRidge";
  static constexpr bool shares_work = false;

  using Base::Base;
  using Base::fit;

  /// The same model, from rows that need not fit in memory.
  FitReport fit(const BatchSource& source, const FitControl& control = {})
    requires detail::OnFeatures<Kernel>
  {
    return this->train(detail::Stream(source, Task::regression, control));
  }
};

/// `NystroemRidge` on the targets +1 for a row's class and -1 for the others. The largest output
/// wins.
template <class Kernel, class Scalar = double>
class NystroemRidgeClassifier
    : public detail::DualModel<NystroemRidgeClassifier<Kernel, Scalar>, Kernel, Scalar,
                               detail::NystroemRidgeMethod<Scalar, Task::classification>> {
  using Base = detail::DualModel<NystroemRidgeClassifier, Kernel, Scalar,
                                 detail::NystroemRidgeMethod<Scalar, Task::classification>>;

 public:
  using typename Base::OneSample;
  using typename Base::Samples;
  static constexpr Task task = Task::classification;
  static constexpr std::string_view name = "NystroemRidgeClassifier";
  static constexpr bool shares_work = false;

  using Base::Base;
  using Base::decision_function;
  using Base::fit;
  using Base::predict;

  FitReport fit(const Samples& samples, const VectorView<double>& labels,
                const FitControl& control = {}) {
    return this->train(nullptr, samples, labels, control);
  }
  FitReport fit(const BatchSource& source, const FitControl& control = {})
    requires detail::OnFeatures<Kernel>
  {
    return this->train(detail::Stream(source, task, control));
  }

  [[nodiscard]] ColumnVector<int> predict(const Samples& samples) const {
    ColumnVector<int> labels(samples.rows());
    this->expansion().evaluate(
        samples, this->options().threads,
        [&](Index row, const double* values) { labels[row] = label(values); });
    return labels;
  }

  [[nodiscard]] int predict_one(const OneSample& x) const {
    detail::SmallBuffer<double> buffer;
    double* values = buffer.reserve(this->expansion().outputs());
    this->expansion().evaluate_one(x, values);
    return label(values);
  }

  /// A column for each of `classes()`, or with two classes one that is positive for the larger
  /// label.
  [[nodiscard]] RowMatrix<Scalar> decision_function(const Samples& samples) const {
    return this->expansion().values(samples, this->options().threads);
  }

  /// The labels in rising order.
  [[nodiscard]] const std::vector<int>& classes() const { return this->findings().classes; }

  /// A row for each of `support_rows()`, and a column for each of `decision_function`.
  [[nodiscard]] const RowMatrix<double>& coefficients() const {
    return this->solution().coefficients;
  }

  /// The penalty that the fit used, whether given or chosen.
  [[nodiscard]] double lambda() const { return this->findings().lambda; }

 private:
  [[nodiscard]] int label(const double* values) const {
    return detail::winning_class(classes(), values, this->expansion().outputs());
  }
};

template <class Kernel>
NystroemRidge(Kernel, NystroemRidgeOptions = {}) -> NystroemRidge<detail::KernelFor<Kernel>>;
template <class Kernel>
NystroemRidgeClassifier(Kernel, NystroemRidgeOptions = {})
    -> NystroemRidgeClassifier<detail::KernelFor<Kernel>>;

}  // namespace kmlp
