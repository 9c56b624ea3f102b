#pragma once
#include <concepts>

// The AVX-512 intrinsics of g++ 12 set off its own warnings (GCC bug 105593).
#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ == 12 && defined(__AVX512F__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#include <immintrin.h>
#pragma GCC diagnostic pop
#endif

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <kmlp/detail/util/config.hpp>

namespace kmlp {

/// The signed type of sizes and positions.
using Index = Eigen::Index;

/// A matrix whose rows are samples, each contiguous in memory.
template <class Scalar>
using RowMatrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// A vector of any length.
template <class Scalar>
using ColumnVector = Eigen::Matrix<Scalar, Eigen::Dynamic, 1>;

/// A sparse matrix whose rows are samples.
template <class Scalar>
using SparseRowMatrix = Eigen::SparseMatrix<Scalar, Eigen::RowMajor>;

/// The number types that models compute in.
template <class T>
concept RealScalar = std::same_as<T, float> || std::same_as<T, double>;

/// Whether a standard deviation is that of the function, or of a new observation of it.
enum class Noise { excluded, included };

/// What a model predicts, which decides how it is split into folds and scored.
enum class Task {
  classification,
  regression,
  novelty_detection,
  transformation,
  clustering,
  correlation,  ///< A transformation that is learned from a second view, in the place of targets.
};

namespace detail {

/// `double`, but dependent on `Scalar`, so that only a program which uses one of Eigen's
/// decompositions pays to compile it.
template <class Scalar>
using Wide = std::common_type_t<Scalar, double>;

[[nodiscard]] constexpr bool has_targets(Task task) {
  return task == Task::classification || task == Task::regression || task == Task::correlation;
}
}  // namespace detail

}  // namespace kmlp
