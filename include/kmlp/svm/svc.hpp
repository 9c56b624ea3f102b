#pragma once
#include <kmlp/gram/dual_model.hpp>
#include <kmlp/svm/margin_method.hpp>
#include <string_view>
#include <utility>
#include <vector>

namespace kmlp {
namespace detail {

/// What `SVC` and `NuSVC` share.
template <class Derived, class Kernel, class Scalar, class Options>
class SupportClassifier : public DualModel<Derived, Kernel, Scalar, MarginMethod<Scalar, Options>> {
  using Base = DualModel<Derived, Kernel, Scalar, MarginMethod<Scalar, Options>>;

 public:
  using typename Base::OneSample;
  using typename Base::Samples;
  static constexpr Task task = Task::classification;

  using Base::Base;
  using Base::decision_function;
  using Base::fit;
  using Base::predict;
  using Base::predict_proba;

  FitReport fit(const Samples& samples, const VectorView<double>& labels,
                const FitControl& control = {}) {
    return this->train(nullptr, samples, labels, control);
  }

  /// As `fit`, but the solver starts from the coefficients that `start` has for the same rows.
  FitReport fit_from(const Derived& start, const Samples& samples, const VectorView<double>& labels,
                     const FitControl& control = {}) {
    return this->train(&start.solution(), samples, labels, control);
  }

  /// The class with the most votes or, with `probabilities`, the most probable one.
  [[nodiscard]] ColumnVector<int> predict(const Samples& samples) const {
    ColumnVector<int> labels(samples.rows());
    this->expansion().evaluate(samples, this->options().threads, [&](Index row, double* values) {
      labels[row] = voting().label(values);
    });
    return labels;
  }

  [[nodiscard]] int predict_one(const OneSample& x) const {
    PairBuffer buffer;
    double* values = buffer.reserve(this->expansion().outputs());
    this->expansion().evaluate_one(x, values);
    return voting().label(values);
  }

  /// A column for each of `pairs()`, positive for the pair's first class.
  [[nodiscard]] RowMatrix<Scalar> decision_function(const Samples& samples) const {
    return this->expansion().values(samples, this->options().threads);
  }

  /// A column for each of `classes()`. Needs the option `probabilities`.
  [[nodiscard]] RowMatrix<Scalar> predict_proba(const Samples& samples) const {
    RowMatrix<Scalar> result(samples.rows(), std::ssize(classes()));
    if (!has_probabilities()) {
      throw InvalidParameter("predict_proba needs a model fitted with the option probabilities");
    }
    this->expansion().evaluate(samples, this->options().threads, [&](Index row, double* values) {
      voting().probabilities(values, &result(row, 0));
    });
    return result;
  }

  [[nodiscard]] bool has_probabilities() const {
    return this->is_fitted() && !voting().sigmoids.empty();
  }

  /// The labels in rising order.
  [[nodiscard]] const std::vector<int>& classes() const { return voting().classes; }

  /// The labels of each machine. With two classes the larger comes first, else the smaller.
  [[nodiscard]] std::vector<std::pair<int, int>> pairs() const {
    std::vector<std::pair<int, int>> labels;
    for (const auto& [a, b] : class_pairs(std::ssize(classes()))) {
      labels.emplace_back(voting().order[a], voting().order[b]);
    }
    return labels;
  }

  /// A row for each support vector and a column for each pair.
  [[nodiscard]] RowMatrix<double> coefficients() const {
    return this->solution().dense_coefficients();
  }
  /// One for each pair. `report()` holds their sums, and their worst status.
  [[nodiscard]] const std::vector<FitReport>& pair_reports() const {
    return this->findings().pair_reports;
  }

 private:
  [[nodiscard]] const Voting& voting() const { return this->findings().voting; }
};

}  // namespace detail

/// The support vector classifier: the widest margin between two classes, at a cost of C for each
/// unit by which a row violates it. More classes are trained one against one.
template <class Kernel, class Scalar = double>
class SVC : public detail::SupportClassifier<SVC<Kernel, Scalar>, Kernel, Scalar, SVCOptions> {
 public:
  static constexpr std::string_view name = "SVC";
  using detail::SupportClassifier<SVC, Kernel, Scalar, SVCOptions>::SupportClassifier;
};

/// The support vector classifier with nu, the share of rows that may violate the margin, for C.
template <class Kernel, class Scalar = double>
class NuSVC
    : public detail::SupportClassifier<NuSVC<Kernel, Scalar>, Kernel, Scalar, NuSVCOptions> {
 public:
  static constexpr std::string_view name = "NuSVC";
  using detail::SupportClassifier<NuSVC, Kernel, Scalar, NuSVCOptions>::SupportClassifier;
};

template <class Kernel>
SVC(Kernel, SVCOptions = {}) -> SVC<detail::KernelFor<Kernel>>;
template <class Kernel>
NuSVC(Kernel, NuSVCOptions = {}) -> NuSVC<detail::KernelFor<Kernel>>;

}  // namespace kmlp
