#pragma once
#include <bit>
#include <cstdint>
#include <kmlp/core/feature_view.hpp>
#include <kmlp/core/weights.hpp>
#include <kmlp/detail/model/state.hpp>
#include <kmlp/detail/util/random.hpp>
#include <string_view>

namespace kmlp::detail {

/// A text that differs from one type to another, without run-time type information.
template <class T>
[[nodiscard]] constexpr std::string_view type_signature() {
#ifdef _MSC_VER
  return __FUNCSIG__;
#else
  return __PRETTY_FUNCTION__;
#endif
}

/// A hash of data and settings, which tells whether two runs do the same work. It cannot see the
/// code of a user's kernel or metric, nor into samples of a type that cannot be saved.
class Fingerprint {
 public:
  [[nodiscard]] std::uint64_t value() const { return hash_; }

  /// As a visitor of fields. It leaves out those that do not change a result.
  template <class T>
  void operator()(std::string_view name, const T& field) {
    if (name != "threads" && name != "cache_mb") add(field);
  }

  /// Takes a number, a container, a matrix or an object.
  template <class T>
  Fingerprint& add(const T& value) {
    if constexpr (std::is_floating_point_v<T>) {
      mix(std::bit_cast<std::uint64_t>(static_cast<double>(value)));
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      mix(static_cast<std::uint64_t>(value));
    } else if constexpr (is_optional<T>) {
      add(value.has_value());
      if (value) add(*value);
    } else if constexpr (requires {
                           value.second;
                           value.first;
                         }) {
      add(value.first).add(value.second);
    } else if constexpr (EigenDense<T>) {
      add(MatrixView<typename T::Scalar>(value));
    } else if constexpr (std::ranges::sized_range<const T>) {
      add(std::ranges::size(value));
      for (const auto& item : value) add(item);
    } else {
      add_object(value);
    }
    return *this;
  }

  template <class Scalar>
  Fingerprint& add(const MatrixView<Scalar>& matrix) {
    return add(matrix.cols()).add(std::span(matrix.data(), matrix.size()));
  }

  template <class Scalar>
  Fingerprint& add(const FeatureView<Scalar>& samples) {
    if (!samples.is_sparse()) return add(samples.dense());
    for (const auto [column, value] : samples.sparse().entries) add(column).add(value);
    return add(samples.cols()).add(samples.sparse().starts);
  }

  template <class Sample>
  Fingerprint& add(const SampleView<Sample>& samples) {
    return add(std::span(samples.row_data(0), samples.rows()));
  }

 private:
  void mix(std::uint64_t bits) { hash_ = Random{hash_ ^ bits}.next(); }

  /// A model, a kernel or options: what identifies its type, and then its settings.
  template <class T>
  void add_object([[maybe_unused]] const T& object) {
    if constexpr (HasName<T>) add(std::string_view(T::name));
    if constexpr (requires { typename T::Alternatives; }) {
      object.visit([this](const auto& held) { this->add(held); });
    } else if constexpr (!HasName<T> && !HasFields<const T>) {
      add(type_signature<T>());
    }
    if constexpr (requires { typename T::Scalar; }) add(sizeof(typename T::Scalar));
    if constexpr (requires { object.options(); }) add(object.options());
    if constexpr (HasFields<const T>) {
      T::fields(object, *this);
    } else if constexpr (HasParameters<const T>) {
      Access::parameters(object, *this);
    }
  }

  std::uint64_t hash_ = 0;
};

/// Of an unfitted model and its training set.
[[nodiscard]] std::uint64_t fingerprint_of(const auto& model, const auto& samples,
                                           const MatrixView<double>& targets,
                                           const SampleWeights& weights) {
  Fingerprint print;
  weights.validate(samples.rows());
  for (Index row = 0; row < samples.rows(); ++row) print.add(weights[row]);
  return print.add(model).add(samples).add(targets).value();
}

}  // namespace kmlp::detail
