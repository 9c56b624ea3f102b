#pragma once
#include <concepts>
#include <cstddef>
#include <kmlp/kernels/concepts.hpp>

namespace kmlp::detail {

/// As a base class, this gives a kernel that is built from others their `Sample` type.
template <class First, class... Others>
struct SameSample {
  static_assert((std::same_as<typename SampleOf<First, double>::Type,
                              typename SampleOf<Others, double>::Type> &&
                 ...),
                "kmlp: these kernels compare different types of sample");
};
template <class First, class... Others>
  requires requires { typename First::Sample; }
struct SameSample<First, Others...> : SameSample<std::nullptr_t> {
  using Sample = typename First::Sample;
  static_assert((std::same_as<Sample, typename SampleOf<Others, double>::Type> && ...),
                "kmlp: these kernels compare different types of sample");
};

}  // namespace kmlp::detail
