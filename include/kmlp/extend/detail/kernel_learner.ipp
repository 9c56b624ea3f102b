#pragma once
#include <cmath>
#include <kmlp/detail/gram/matrix.hpp>
#include <kmlp/extend/detail/kernel_learner.hpp>

namespace kmlp::detail {

template <class T>
KernelLearner<T>::KernelLearner(AdjustableKernel& kernel, const AnySamples<T>& samples,
                                PublicTask<T>& data,
                                FunctionRef<bool(const std::string&)> leaves_open)
    : kernel_(kernel), samples_(samples), data_(data) {
  for (const ParameterRef& parameter : kernel.parameters()) {
    if (!parameter.is_real) continue;
    if (parameter.real() > 0 && leaves_open(parameter.path))
      learned_.push_back({&parameter, reals_, std::log(parameter.real())});
    ++reals_;
  }
}

template <class T>
KernelLearner<T>::~KernelLearner() = default;

template <class T>
std::vector<std::string> KernelLearner<T>::paths() const {
  std::vector<std::string> all;
  all.reserve(learned_.size());
  for (const Learned& each : learned_) all.push_back(each.parameter->path);
  return all;
}

template <class T>
ColumnVector<double> KernelLearner<T>::theta() const {
  ColumnVector<T> logarithms(std::ssize(learned_));
  for (Index i = 0; i < logarithms.size(); ++i)
    logarithms[i] = std::log(learned_[i].parameter->real());
  return logarithms;
}

template <class T>
void KernelLearner<T>::set_theta(const ColumnVector<double>& theta) {
  constexpr double longest_distance = 46;  // ln 1e20
  check_room(theta.size(), std::ssize(learned_));
  for (Index i = 0; i < theta.size(); ++i) {
    if (!is_greater(longest_distance, std::abs(theta[i] - learned_[i].start)))
      throw NumericalError("the kernel's ", learned_[i].parameter->path, " has run away");
  }
  for (Index i = 0; i < theta.size(); ++i) learned_[i].parameter->real() = std::exp(theta[i]);
  auto gram = std::make_unique<KernelGram<T>>(kernel_.snapshot(), samples_);
  data_.use(*gram);
  gram_ = std::move(gram);
}

template <class T>
ColumnVector<double> KernelLearner<T>::by_differences(
    FunctionRef<double(const KernelGram<T>&)> sum) {
  // About the cube root of epsilon, which balances the truncation error against rounding.
  constexpr double step = 1e-5;
  const auto sum_at = [&](double& parameter, double factor) {
    const double given = std::exchange(parameter, parameter * factor);
    const BlockKernelPtr<T> moved = kernel_.snapshot();
    parameter = given;
    return sum(KernelGram<T>(moved, samples_));
  };
  ColumnVector<T> gradient(std::ssize(learned_));
  for (Index i = 0; i < gradient.size(); ++i) {
    double& parameter = learned_[i].parameter->real();
    gradient[i] =
        (sum_at(parameter, std::exp(step)) - sum_at(parameter, std::exp(-step))) / (2 * step);
  }
  return gradient;
}

template <class T>
ColumnVector<double> KernelLearner<T>::gradient(Rows rows, Rows columns,
                                                const RowMatrix<double>& w) {
  constexpr Index width = panel_width<T>;
  if (w.rows() != std::ssize(rows) || w.cols() != std::ssize(columns))
    throw InvalidData("the weights of ", rows.size(), " x ", columns.size(), " kernel values are ",
                      w.rows(), " x ", w.cols());
  for (const Rows list : {rows, columns}) {
    for (const Index row : list) check_row(row, samples_.rows());
  }
  const Crew crew(data_);
  if (!kernel_.has_derivatives() || samples_.numbers().is_sparse()) {
    return by_differences([&](const KernelGram<T>& gram) {
      const RowMatrix<T> k = kernel_block(*gram.columns(columns), rows, crew.team(), crew);
      return k.cwiseProduct(w).sum();
    });
  }

  // Each panel of columns has sums of its own, so that the result does not depend on the threads.
  const Landmarks<T> panels(kernel_.snapshot(), samples_, columns);
  const RowMatrix<T> x = take_rows(samples_.numbers().dense(), rows);
  RowMatrix<T> parts(whole_panels<T>(w.cols()) / width, reals_);
  data_.for_each(parts.rows(), [&](Index p) {
    RowMatrix<T> own = filled_matrix(w.rows(), width, 0);
    for (Index i = 0; i < w.rows(); ++i)
      std::copy_n(&w(i, p * width), std::min(width, w.cols() - p * width), &own(i, 0));
    kernel_.panel_gradient({panels.panel_at(p * width), x, x.rows(), own.data()},
                           {parts.data() + p * reals_, static_cast<std::size_t>(reals_)});
  });
  // d/d(ln v) = v d/dv
  ColumnVector<T> gradient(std::ssize(learned_));
  for (Index i = 0; i < gradient.size(); ++i)
    gradient[i] = parts.col(learned_[i].position).sum() * learned_[i].parameter->real();
  return gradient;
}

template <class T>
ColumnVector<double> KernelLearner<T>::diagonal_gradient(Rows rows, const ColumnVector<double>& w) {
  check_room(w.size(), std::ssize(rows));
  for (const Index row : rows) check_row(row, samples_.rows());
  return by_differences([&](const KernelGram<T>& gram) {
    double sum = 0;
    for (Index i = 0; i < w.size(); ++i) sum += w[i] * gram.diagonal(rows[i]);
    return sum;
  });
}

}  // namespace kmlp::detail
