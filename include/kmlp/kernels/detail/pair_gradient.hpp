#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/core/error.hpp>
#include <kmlp/detail/util/access.hpp>
#include <kmlp/detail/util/small_buffer.hpp>
#include <kmlp/kernels/concepts.hpp>
#include <kmlp/kernels/laplacian_l1.hpp>
#include <kmlp/kernels/periodic.hpp>
#include <numbers>
#include <tuple>

namespace kmlp {

class AnyKernel;
class KernelFormula;
template <class Kernel>
struct Scaled;
template <class Kernel>
struct PerFeature;
template <class Kernel>
struct Normalized;
enum class Operation;
template <Operation operation, class... Kernels>
struct Combination;

namespace detail {

/// A kernel's `value` and `weight_gradient` for pairs of arrays, without the vector that the second
/// returns. So it allocates nothing, but for a user's kernel that has no fast form with a slope.
/// The kernels' own members are the plain version.
template <class Scalar>
class PairGradient {
 public:
  explicit PairGradient(Index size) : size_(size) {}

  /// Returns k(w, x), and writes dk/dw to `g` unless that is null.
  template <class Kernel>
  Scalar operator()(const Kernel& kernel, const Scalar* w, const Scalar* x, Scalar* g) {
    return with_concrete(kernel, [&]<class K>(const K& concrete) -> Scalar {
      if constexpr (HasSlope<K, Scalar>) {
        return by_slope(concrete, w, x, g);
      } else if constexpr (std::same_as<K, KernelFormula>) {
        return of_formula(concrete, w, x, g);
      } else {
        return of(concrete, w, x, g);
      }
    });
  }

 private:
  using Buffer = SmallBuffer<Scalar, 256>;  // There is one for each level of a composed kernel.

  /// dk/dw = f'(w.x) x, or 2 f'(|w - x|^2) (w - x)
  template <class K>
  Scalar by_slope(const K& kernel, const Scalar* w, const Scalar* x, Scalar* g) const {
    constexpr bool is_distance = DistanceKernel<K, Scalar>;
    Scalar sum = 0;
    for (Index j = 0; j < size_; ++j)
      sum += is_distance ? (w[j] - x[j]) * (w[j] - x[j]) : w[j] * x[j];
    const Pack<Scalar> k = value_from_sums(kernel, broadcast(sum));
    if (g == nullptr) return k[0];
    const Scalar slope = slope_from_sums(kernel, broadcast(sum), k)[0];
    for (Index j = 0; j < size_; ++j) g[j] = slope * (is_distance ? 2 * (w[j] - x[j]) : x[j]);
    return k[0];
  }

  /// dk/dw_j = -gamma k sign(w_j - x_j)
  Scalar of(const LaplacianL1& kernel, const Scalar* w, const Scalar* x, Scalar* g) {
    Scalar distance = 0;
    for (Index j = 0; j < size_; ++j) distance += std::abs(w[j] - x[j]);
    const Scalar k = std::exp(Scalar(-kernel.gamma) * distance);
    const Scalar slope = Scalar(-kernel.gamma) * k;
    for (Index j = 0; g != nullptr && j < size_; ++j)
      g[j] = w[j] > x[j] ? slope : w[j] < x[j] ? -slope : 0;
    return k;
  }

  /// dk/dw_j = -2 pi k sin(2 pi (w_j - x_j) / period) / (period length^2)
  Scalar of(const Periodic& kernel, const Scalar* w, const Scalar* x, Scalar* g) {
    const auto half_turn = Scalar(std::numbers::pi / kernel.period);
    const auto rate = Scalar(-2 / (kernel.length * kernel.length));
    Scalar squares = 0;
    for (Index j = 0; j < size_; ++j) {
      const Scalar sine = std::sin((w[j] - x[j]) * half_turn);
      squares += sine * sine;
    }
    const Scalar k = std::exp(rate * squares);
    for (Index j = 0; g != nullptr && j < size_; ++j)
      g[j] = rate * half_turn * k * std::sin(2 * (w[j] - x[j]) * half_turn);
    return k;
  }

  template <class K>
  Scalar of(const Scaled<K>& kernel, const Scalar* w, const Scalar* x, Scalar* g) {
    const Scalar k = (*this)(kernel.kernel, w, x, g);
    for (Index j = 0; g != nullptr && j < size_; ++j) g[j] *= Scalar(kernel.factor);
    return Scalar(kernel.factor) * k;
  }

  template <class K>
  Scalar of(const PerFeature<K>& kernel, const Scalar* w, const Scalar* x, Scalar* g) {
    if (kernel.lengths.empty()) return (*this)(kernel.kernel, w, x, g);
    kernel.check_width(size_);
    // A distance is taken before the scaling, which keeps the digits of data far from the origin.
    const bool is_distance = kernel.is_of_distance();
    Buffer buffer;
    Scalar* u = buffer.reserve(2 * size_);
    Scalar* v = u + size_;
    for (Index j = 0; j < size_; ++j) {
      u[j] = (is_distance ? w[j] - x[j] : w[j]) / Scalar(kernel.lengths[j]);
      v[j] = is_distance ? 0 : x[j] / Scalar(kernel.lengths[j]);
    }
    const Scalar k = (*this)(kernel.kernel, u, v, g);
    for (Index j = 0; g != nullptr && j < size_; ++j) g[j] /= Scalar(kernel.lengths[j]);
    return k;
  }

  /// With a = k(w, w)^-1/2 and b = k(x, x)^-1/2, the gradient is a b (k'(w, x) - k a^2 k'(w, w)).
  template <class K>
  Scalar of(const Normalized<K>& kernel, const Scalar* w, const Scalar* x, Scalar* g) {
    Buffer buffer;
    Scalar* of_length = g == nullptr ? nullptr : buffer.reserve(size_);
    const Scalar a = kernel.inverse_root((*this)(kernel.kernel, w, w, of_length));
    const Scalar b = kernel.inverse_root((*this)(kernel.kernel, x, x, nullptr));
    const Scalar k = (*this)(kernel.kernel, w, x, g);
    for (Index j = 0; g != nullptr && j < size_; ++j)
      g[j] = a * b * (g[j] - k * a * a * of_length[j]);
    return k * a * b;
  }

  template <Operation operation, class... Kernels>
  Scalar of(const Combination<operation, Kernels...>& kernel, const Scalar* w, const Scalar* x,
            Scalar* g) {
    const bool is_sum = kernel.name == "sum";
    Total total(is_sum ? 0 : 1, g, size_);
    const auto take = [&](const auto& part) {
      const Scalar k = (*this)(part, w, x, total.of_part);
      is_sum ? total.add(k) : total.multiply(k);
    };
    std::apply([&](const auto&... parts) { (take(parts), ...); }, kernel.parts);
    return total.value;
  }

  /// A template, since `KernelFormula` is not complete here.
  Scalar of_formula(const auto& formula, const Scalar* w, const Scalar* x, Scalar* g) {
    if (formula.single() != nullptr) return (*this)(*formula.single(), w, x, g);
    Total sum(0, g, size_);
    for (const auto& term : Access::terms_on_numbers(formula)) {
      Total product(Scalar(term.factor), sum.of_part, size_);
      for (const auto& part : term.parts)
        product.multiply((*this)(part.on_numbers(), w, x, product.of_part));
      sum.add(product.value);
    }
    return sum.value;
  }

  /// A user's kernel gets the type of vector that it is sure to take.
  template <class K>
  Scalar of(const K& kernel, const Scalar* w, const Scalar* x, Scalar* g) {
    w_.resize(size_);
    x_.resize(size_);
    std::copy_n(w, size_, w_.data());
    std::copy_n(x, size_, x_.data());
    const ColumnVector<Scalar>& first = w_;
    const ColumnVector<Scalar>& second = x_;
    if (g != nullptr) {
      const ColumnVector<Scalar> gradient = kernel.weight_gradient(first, second);
      if (gradient.size() != size_) {
        throw InvalidParameter("the kernel's weight_gradient returned ", gradient.size(),
                               " values for ", size_, " weights");
      }
      std::copy_n(gradient.data(), size_, g);
    }
    return static_cast<Scalar>(kernel.value(first, second));
  }

  /// A sum or a product so far, and its gradient if one is wanted. The next part's gradient is
  /// written to `of_part`.
  struct Total {
    Total(Scalar start, Scalar* g, Index size)
        : value(start), gradient(g, static_cast<std::size_t>(g == nullptr ? 0 : size)) {
      std::fill(gradient.begin(), gradient.end(), Scalar{0});
      if (g != nullptr) of_part = buffer.reserve(size);
    }

    void add(Scalar k) {
      for (std::size_t j = 0; j < gradient.size(); ++j) gradient[j] += of_part[j];
      value += k;
    }

    /// (p k)' = p' k + p k'
    void multiply(Scalar k) {
      for (std::size_t j = 0; j < gradient.size(); ++j)
        gradient[j] = gradient[j] * k + value * of_part[j];
      value *= k;
    }

    Scalar value;
    std::span<Scalar> gradient;
    Scalar* of_part = nullptr;
    Buffer buffer;
  };

  Index size_;
  ColumnVector<Scalar> w_;
  ColumnVector<Scalar> x_;
};

/// The same as a function, which `kmlp::compiled` holds for the kernels chosen at run time.
template <class Scalar, class Kernel>
Scalar pair_gradient(const Kernel& kernel, PairGradient<Scalar>& pair, const Scalar* w,
                     const Scalar* x, Scalar* g) {
  return pair(kernel, w, x, g);
}

// NOLINTBEGIN(*-macro-parentheses): the arguments are a keyword and a type
#define KMLP_PAIR_GRADIENT(prefix, K)                                                             \
  prefix template float pair_gradient(const K&, PairGradient<float>&, const float*, const float*, \
                                      float*);                                                    \
  prefix template double pair_gradient(const K&, PairGradient<double>&, const double*,            \
                                       const double*, double*);
// NOLINTEND(*-macro-parentheses)
#ifdef KMLP_COMPILED
KMLP_PAIR_GRADIENT(extern, AnyKernel)
KMLP_PAIR_GRADIENT(extern, KernelFormula)
#endif

}  // namespace detail
}  // namespace kmlp
