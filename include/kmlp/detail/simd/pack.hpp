#pragma once
#include <algorithm>
#include <cstdint>
#include <cstring>
#include <kmlp/detail/simd/isa.hpp>
#include <type_traits>

// Compilers stop inlining Eigen's expression templates in a large program, which slows a tuned loop
// several times over. KMLP_TUNED makes a function one piece of code wherever it is used.
#if defined(__GNUC__) && defined(__OPTIMIZE__) && !defined(KMLP_INLINE_TUNED_LOOPS)
#define KMLP_TUNED [[gnu::flatten, gnu::noinline]]
#else
#define KMLP_TUNED
#endif

#if defined(__GNUC__) && defined(__OPTIMIZE__)
#define KMLP_UNROLL _Pragma("GCC unroll 16")
#else
#define KMLP_UNROLL
#endif

/// The unit of all tuned loops: a fixed-size Eigen array as wide as one vector register.
namespace kmlp::detail::inline KMLP_ISA {

/// The array, but copied as one vector. Some compilers copy Eigen's own in halves through memory
/// (g++ 12 for AMD processors), and the load that follows then waits for both stores.
template <class T>
struct Pack : Eigen::Array<T, pack_size<T>, 1> {
  using Lanes = Eigen::Array<T, pack_size<T>, 1>;

  Pack() = default;
  Pack(const Pack& other) : Pack(Eigen::Map<const Lanes>(other.data())) {}
  template <class Expression>
  Pack(const Eigen::ArrayBase<Expression>& lanes) : Lanes(lanes) {}
  Pack& operator=(const Pack& other) {  // NOLINT(*-self-assignment)
    Lanes::operator=(Eigen::Map<const Lanes>(other.data()));
    return *this;
  }
  ~Pack() = default;
};

/// `size` rounded up to whole packs.
template <class Scalar>
[[nodiscard]] constexpr Index padded(Index size) {
  return round_up(size, pack_size<Scalar>);
}

template <class Scalar>
[[nodiscard]] Pack<Scalar> load(const Scalar* from) {
  return Eigen::Map<const typename Pack<Scalar>::Lanes>(from);
}

/// `load`, for a pack that is used more than once. With AVX, g++ would read it from memory for each
/// use, and a matrix product would then wait for its loads.
template <class Scalar>
[[nodiscard]] Pack<Scalar> load_once(const Scalar* from) {
#if defined(__GNUC__) && !defined(__clang__) && defined(__AVX__)
  typedef Scalar Register __attribute__((vector_size(pack_bytes)));
  Register lanes;
  std::memcpy(&lanes, from, sizeof lanes);
  __asm__("" : "+v"(lanes));
  Pack<Scalar> pack;
  std::memcpy(pack.data(), &lanes, sizeof lanes);
  return pack;
#else
  return load(from);
#endif
}

template <class Scalar>
void store(Scalar* to, const std::type_identity_t<Pack<Scalar>>& pack) {
  Eigen::Map<typename Pack<Scalar>::Lanes>{to} = pack;
}

/// A fixed-size array with `value` in every lane. Eigen 3.4 assigns an array's own `Constant` lane
/// by lane. For Intel's AVX-512, g++ makes two stores of that, and the load that follows then waits
/// for both, which slows a matrix product several times over. A matrix's `Constant` stays a
/// register.
template <class A>
[[nodiscard]] A filled(typename A::Scalar value) {
  using Matrix = Eigen::Matrix<typename A::Scalar, A::RowsAtCompileTime, A::ColsAtCompileTime>;
  return Matrix::Constant(value).array();
}

template <class Scalar>
[[nodiscard]] Pack<Scalar> broadcast(Scalar value) {
  return filled<Pack<Scalar>>(value);
}

/// The largest lane, by halving in registers; Eigen 3.4's `maxCoeff` goes through memory.
template <class Scalar, int size>
[[nodiscard]] Scalar largest_lane(const Eigen::Array<Scalar, size, 1>& lanes) {
  if constexpr (size * sizeof(Scalar) > 16) {
    return largest_lane<Scalar, size / 2>(
        lanes.template head<size / 2>().max(lanes.template tail<size / 2>()));
  } else if constexpr (size == 4) {
    return std::max(std::max(lanes[0], lanes[1]), std::max(lanes[2], lanes[3]));
  } else {
    return std::max(lanes[0], lanes[1]);
  }
}

/// Calls `action(i, offset of pack i)` for a few packs in a row, unrolled.
template <class Scalar, int packs>
void for_each_pack(const auto& action) {
  KMLP_UNROLL
  for (int i = 0; i < packs; ++i) action(i, i * pack_size<Scalar>);
}

/// Loops work on a panel in strips of four packs, which fit in registers. With AVX-512, a strip is
/// the whole panel.
inline constexpr int packs_per_strip = 4;
template <class Scalar>
inline constexpr Index strip_width = packs_per_strip * pack_size<Scalar>;

/// a.b, reading on to the end of the last pack.
template <class Scalar>
[[nodiscard]] Scalar padded_dot(const Scalar* a, const Scalar* b, Index size) {
  constexpr Index lanes = pack_size<Scalar>;
  // Two chains of additions hide each other's latency.
  Pack<Scalar> even = broadcast<Scalar>(0);
  Pack<Scalar> odd = even;
  Index at = 0;
  for (; at + lanes < size; at += 2 * lanes) {
    even += load(a + at) * load(b + at);
    odd += load(a + at + lanes) * load(b + at + lanes);
  }
  if (at < size) even += load(a + at) * load(b + at);
  return Pack<Scalar>(even + odd).sum();
}

/// Applies `change(bits of a, bits of b)`, which alters its first argument, to each lane of two
/// fixed-size arrays. Eigen has no bit operations on floating-point arrays.
template <class A>
[[nodiscard]] A change_bits(A a, const A& b, const auto& change) {
  using Bits = BitsOf<typename A::Scalar>;
  constexpr std::size_t bytes = sizeof(Bits) * A::SizeAtCompileTime;
#ifdef __GNUC__
  // The compiler's own vector type, which every processor has, keeps the lanes in one register.
  constexpr std::size_t piece = bytes % pack_bytes == 0 ? pack_bytes : sizeof(Bits);
  typedef Bits Piece __attribute__((vector_size(piece)));  // NOLINT(modernize-use-using)
#else
  using Piece = Bits;
#endif
  for (std::size_t at = 0; at < bytes / sizeof(Bits); at += sizeof(Piece) / sizeof(Bits)) {
    Piece first;
    Piece second;
    std::memcpy(&first, a.data() + at, sizeof first);
    std::memcpy(&second, b.data() + at, sizeof second);
    change(first, second);
    std::memcpy(a.data() + at, &first, sizeof first);
  }
  return a;
}

}  // namespace kmlp::detail::inline KMLP_ISA
