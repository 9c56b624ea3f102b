#pragma once
#include <algorithm>
#include <kmlp/detail/model/fitting.hpp>
#include <kmlp/detail/util/checks.hpp>
#include <kmlp/detail/util/small_buffer.hpp>
#include <span>
#include <type_traits>

/// The calls for one sample, on a model of any type. They write to a span of doubles, and allocate
/// nothing if the model has the call for a span. Otherwise they use its call for many samples. Each
/// returns false if the model has neither.
namespace kmlp::detail {

template <class Matrix>
[[nodiscard]] auto span_of(Matrix& matrix) {
  return std::span(matrix.data(), static_cast<std::size_t>(matrix.size()));
}

/// Has `write` fill a span of `Own` numbers, which end up in `out`.
template <class Own, class Wanted>
void write_as(std::span<Wanted> out, const auto& write) {
  if constexpr (std::same_as<Own, Wanted>) {
    write(out);
  } else {
    SmallBuffer<Own> buffer;
    const std::span<Own> own = buffer.span(std::ssize(out));
    write(own);
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = static_cast<Wanted>(own[i]);
    if constexpr (sizeof(Wanted) < sizeof(Own)) check_predictions(out.data(), std::ssize(out));
  }
}

inline void copy_into(const MatrixView<double>& values, std::span<double> out) {
  check_room(std::ssize(out), values.size());
  std::copy_n(values.data(), values.size(), out.begin());
}

/// One sample in a form that a call for many takes. It borrows `x`.
template <class Sample>
[[nodiscard]] auto as_samples(const Sample& x) {
  if constexpr (std::same_as<Sample, VectorView<double>>) {
    return as_row(x);
  } else {
    return std::span(&x, 1);
  }
}

/// The label, or the outputs.
template <class M, class Scalar = ModelScalar<M>>
bool predict_into(const M& model, const auto& x, [[maybe_unused]] std::span<double> out) {
  if constexpr (requires(std::span<Scalar> own) { model.predict_one(x, own); }) {
    write_as<Scalar>(out, [&](std::span<Scalar> own) { model.predict_one(x, own); });
  } else if constexpr (requires {
                         requires std::is_arithmetic_v<decltype(model.predict_one(x))>;
                       }) {
    const auto value = static_cast<double>(model.predict_one(x));
    check_room(std::ssize(out), 1);
    out[0] = value;
  } else if constexpr (requires { model.predict_one(x); }) {
    copy_into(model.predict_one(x), out);
  } else if constexpr (requires { model.predict(as_samples(x)); }) {
    copy_into(model.predict(as_samples(x)), out);
  } else {
    return false;
  }
  return true;
}

template <class M, class Scalar = ModelScalar<M>>
bool probabilities_into(const M& model, const auto& x, [[maybe_unused]] std::span<double> out) {
  if constexpr (requires(std::span<Scalar> own) { model.predict_proba_one(x, own); }) {
    write_as<Scalar>(out, [&](std::span<Scalar> own) { model.predict_proba_one(x, own); });
  } else if constexpr (requires { model.predict_proba(as_samples(x)); }) {
    copy_into(model.predict_proba(as_samples(x)), out);
  } else {
    return false;
  }
  return true;
}

template <class M, class Scalar = ModelScalar<M>>
bool decisions_into(const M& model, const auto& x, [[maybe_unused]] std::span<double> out) {
  if constexpr (requires(std::span<Scalar> own) { model.decision_function_one(x, own); }) {
    write_as<Scalar>(out, [&](std::span<Scalar> own) { model.decision_function_one(x, own); });
  } else if constexpr (requires { model.decision_function(as_samples(x)); }) {
    copy_into(model.decision_function(as_samples(x)), out);
  } else {
    return false;
  }
  return true;
}

template <class M, class Scalar = ModelScalar<M>>
bool gradient_into(const M& model, const auto& x, [[maybe_unused]] std::span<double> out) {
  if constexpr (requires(std::span<Scalar> own) { model.input_gradient(x, own); }) {
    write_as<Scalar>(out, [&](std::span<Scalar> own) { model.input_gradient(x, own); });
  } else if constexpr (Differentiable<M>) {
    copy_into(model.input_gradient(x), out);
  } else {
    return false;
  }
  return true;
}

[[nodiscard]] bool gives_probabilities([[maybe_unused]] const auto& model) {
  if constexpr (requires { model.has_probabilities(); }) return model.has_probabilities();
  return false;
}

}  // namespace kmlp::detail
