#pragma once
#include <cmath>
#include <kmlp/detail/simd/pack.hpp>
#include <kmlp/detail/simd/vector_math.hpp>
#include <kmlp/neural/detail/aligned_vector.hpp>
#include <span>

/// Adam, from D. P. Kingma and J. Ba, "Adam: A Method for Stochastic Optimization" (2015). At step
/// t, with g the negative gradient and alpha the learning rate, each parameter w moves as follows:
///
///     m = beta1 m + (1 - beta1) g
///     v = beta2 v + (1 - beta2) g^2
///     w = w + alpha_t m / sqrt(v + epsilon),   alpha_t = alpha sqrt(1 - beta2^t) / (1 - beta1^t)
namespace kmlp::detail {

/// The usual constants.
namespace adam {
inline constexpr double beta1 = 0.9;    ///< The decay of the first moment m.
inline constexpr double beta2 = 0.999;  ///< The decay of the second moment v.
/// Written out, since subtracting would give other last digits.
inline constexpr double one_minus_beta1 = 0.1;
inline constexpr double one_minus_beta2 = 0.001;
/// It keeps the divisor above 0. It stands under the root, and so is the square of the usual 1e-8.
inline constexpr double epsilon = 1e-16;

/// alpha_t / alpha, which corrects the bias of moments that started at 0.
[[nodiscard]] inline double bias_correction(double t) {
  return std::sqrt(1 - std::pow(beta2, t)) / (1 - std::pow(beta1, t));
}
}  // namespace adam

/// The moments of an array of parameters. Both are empty before the first step.
template <class Scalar>
struct AdamMoments {
  AlignedVector<Scalar> m;
  AlignedVector<Scalar> v;
};

inline namespace KMLP_ISA {

/// One step for the parameters from `first` to `last`, which are whole packs. The negative gradient
/// is the sum of the arrays `parts`.
template <class Scalar>
KMLP_TUNED void adam_step(Scalar* w, Scalar* m, Scalar* v, std::span<const Scalar* const> parts,
                          Index first, Index last, Scalar alpha_t) {
  using namespace adam;
  using P = Pack<Scalar>;
  for (Index at = first; at < last; at += pack_size<Scalar>) {
    P g = broadcast<Scalar>(0);
    for (const Scalar* part : parts) g += load(part + at);
    // m = beta1 m + (1 - beta1) g
    const P new_m =
        flush_tiny<Scalar, P>(load(m + at) * Scalar(beta1) + g * Scalar(one_minus_beta1));
    // v = beta2 v + (1 - beta2) g^2
    const P new_v =
        flush_tiny<Scalar, P>(load(v + at) * Scalar(beta2) + g * g * Scalar(one_minus_beta2));
    store(m + at, new_m);
    store(v + at, new_v);
    // w += alpha_t m / sqrt(v + epsilon)
    store<Scalar>(w + at, load(w + at) + new_m * alpha_t / (new_v + Scalar(epsilon)).sqrt());
  }
}

}  // namespace KMLP_ISA
}  // namespace kmlp::detail
