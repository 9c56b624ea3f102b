#pragma once
#include <kmlp/gram/dual_model.hpp>
#include <kmlp/svm/region_method.hpp>
#include <string_view>

namespace kmlp {

/// Novelty detection after Schoelkopf et al. (2001): a function that is positive on a small region
/// which holds all but a share nu of the training rows.
template <class Kernel, class Scalar = double>
class OneClassSVM : public detail::DualModel<OneClassSVM<Kernel, Scalar>, Kernel, Scalar,
                                             detail::RegionMethod<Scalar>> {
  using Base = detail::DualModel<OneClassSVM, Kernel, Scalar, detail::RegionMethod<Scalar>>;

 public:
  using typename Base::OneSample;
  using typename Base::Samples;
  static constexpr Task task = Task::novelty_detection;
  static constexpr std::string_view name = "OneClassSVM";

  using Base::Base;
  using Base::decision_function;
  using Base::fit;
  using Base::predict;
  using Base::predict_proba;

  FitReport fit(const Samples& samples, const FitControl& control = {}) {
    return this->train(nullptr, samples, std::span<const double>{}, control);
  }

  /// As `fit`, but the solver starts from the coefficients that `start` has for the same rows.
  FitReport fit_from(const OneClassSVM& start, const Samples& samples,
                     const FitControl& control = {}) {
    return this->train(&start.solution(), samples, std::span<const double>{}, control);
  }

  /// +1 for a sample like the training data, -1 for a novelty.
  [[nodiscard]] ColumnVector<int> predict(const Samples& samples) const {
    ColumnVector<int> labels(samples.rows());
    this->expansion().evaluate(samples, this->options().threads,
                               [&](Index row, const double* value) { labels[row] = side(*value); });
    return labels;
  }

  [[nodiscard]] int predict_one(const OneSample& x) const { return side(this->value_of_one(x)); }

  /// One column, positive inside the region.
  [[nodiscard]] RowMatrix<Scalar> decision_function(const Samples& samples) const {
    return this->expansion().values(samples, this->options().threads);
  }

  /// Only a LIBSVM model has them.
  [[nodiscard]] bool has_probabilities() const {
    return this->is_fitted() && !this->findings().density_marks.empty();
  }

  /// Two columns, for the labels -1 and +1.
  [[nodiscard]] RowMatrix<Scalar> predict_proba(const Samples& samples) const {
    if (this->findings().density_marks.empty()) {
      throw InvalidParameter("predict_proba needs a one-class model that LIBSVM trained with -b 1");
    }
    RowMatrix<Scalar> result(samples.rows(), 2);
    this->expansion().evaluate(samples, this->options().threads,
                               [&](Index row, const double* value) {
                                 const double inside = this->findings().probability_inside(*value);
                                 result(row, 0) = static_cast<Scalar>(1 - inside);
                                 result(row, 1) = static_cast<Scalar>(inside);
                               });
    return result;
  }

  /// c_i for each support vector.
  [[nodiscard]] ColumnVector<double> coefficients() const { return this->solution().coefficients; }

 private:
  static int side(double value) { return detail::RegionMethod<Scalar>::side(value); }
};

template <class Kernel>
OneClassSVM(Kernel, OneClassSVMOptions = {}) -> OneClassSVM<detail::KernelFor<Kernel>>;

}  // namespace kmlp
