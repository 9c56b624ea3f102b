#pragma once
#include <concepts>
#include <kmlp/core/control.hpp>
#include <kmlp/core/dataset.hpp>
#include <kmlp/core/types.hpp>
#include <kmlp/detail/util/checks.hpp>
#include <optional>
#include <string_view>
#include <utility>

namespace kmlp {

/// What cross-validation, searches and pipelines need of a model.
template <class M>
concept Model = std::copy_constructible<M> && requires(const M& model) {
  typename M::Samples;  // the argument type of `fit` and `predict`
  { M::task } -> std::convertible_to<Task>;
  { model.is_fitted() } -> std::same_as<bool>;
  { model.report() } -> std::convertible_to<FitReport>;
};

template <class M>
concept Classifier = Model<M> && M::task == Task::classification;

template <class M>
concept Regressor = Model<M> && M::task == Task::regression;

/// A step of a `Pipeline`, which learns a map of the features, with or without the targets.
template <class T>
concept Transformer = std::copy_constructible<T> && requires(T step, const typename T::Samples& x,
                                                             const MatrixView<double>& y) {
  requires requires { step.fit(x, FitControl{}); } || requires { step.fit(x, y, FitControl{}); };
  std::as_const(step).transform(x);
};

}  // namespace kmlp
