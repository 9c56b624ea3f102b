#pragma once

namespace kmlp::detail {

/// What a kernel is a function of, which is all that the tuned loops know of it.
enum class Form { dot_product, distance, general };

/// The term of one feature in w.x or |w - x|^2. Distances are subtracted directly, because
/// |w|^2 + |x|^2 - 2 w.x cancels for points far from the origin.
template <Form form, class P>
[[nodiscard]] P term(const P& w, const P& x) {
  if constexpr (form == Form::dot_product) {
    return w * x;
  } else {
    const P difference = w - x;
    return difference * difference;
  }
}

}  // namespace kmlp::detail
