#pragma once
#include <kmlp/detail/gram/kernel_gradient.hpp>
#include <kmlp/detail/gram/landmarks.hpp>
#include <kmlp/detail/gram/solution.hpp>
#include <kmlp/detail/util/function_ref.hpp>
#include <vector>

namespace kmlp::detail {

/// Computes f_o(x) = sum_i c_io k(x_i, x) + b_o for new samples x. Each kernel value is computed
/// once for all outputs, and a linear kernel is collapsed to one weight vector for each output.
template <class Scalar>
class Predictor {
 public:
  /// `any_width` is for a LIBSVM model, whose queries may have any number of features. Its
  /// landmarks end in one feature that is always 0.
  Predictor(LandmarksPtr<Scalar> landmarks, DualSolution solution, bool any_width = false);
  Predictor(const Predictor& other);
  Predictor(Predictor&& other) noexcept;
  Predictor& operator=(const Predictor& other);
  Predictor& operator=(Predictor&& other) noexcept;
  ~Predictor();

  [[nodiscard]] const Landmarks<Scalar>& landmarks() const { return *landmarks_; }
  [[nodiscard]] const DualSolution& solution() const { return solution_; }
  [[nodiscard]] Index outputs() const { return std::ssize(solution_.intercepts); }
  [[nodiscard]] bool takes_any_width() const { return any_width_; }

  /// With the linear kernel, w_o = sum_i c_io x_i: a row for each output.
  [[nodiscard]] RowMatrix<double> linear_weights() const;

  /// These two write the `outputs()` values of one sample.
  void evaluate_numbers(const VectorView<Scalar>& x, double* out) const;
  void evaluate_object(const void* x, double* out) const;

  /// Writes k(x_i, x) for each landmark, and returns k(x, x), or 0 with `Precomputed`. `one` holds
  /// one dense sample.
  double kernel_row(const AnySamples<Scalar>& one, double* out) const;

  /// Writes df_o/dx_k at one row of features: a row for each output.
  void gradient(const VectorView<Scalar>& x, FunctionRef<GradientOfPair<Scalar>> kernel,
                std::span<double> out) const;

  /// For one output and dense features: drops the first landmark, puts x after the last, and takes
  /// new coefficients for all. It cannot throw after `unshare`.
  void slide(const Scalar* x, std::span<const double> coefficients);
  void unshare();

  /// Calls `take(row, its values)` for each sample, from several threads.
  void evaluate(const AnySamples<Scalar>& samples, int threads,
                FunctionRef<void(Index, double*)> take) const;

  /// Calls `take(first row, values, diagonal)` for blocks of samples, from several threads. They
  /// are the kernel's values against the landmarks, and k(x, x).
  void for_each_block(
      const AnySamples<Scalar>& samples, int threads,
      FunctionRef<void(Index, const RowMatrix<double>&, const ColumnVector<double>&)> take) const;

  /// Writes the values of one sample after another.
  void write_values(const AnySamples<Scalar>& samples, int threads, Scalar* out) const;

  /// A row of values for each sample.
  template <class Result = RowMatrix<Scalar>>
  [[nodiscard]] Result values(const AnySamples<Scalar>& samples, int threads) const {
    Result result(samples.rows(), outputs());
    write_values(samples, threads, result.data());
    return result;
  }

 private:
  [[nodiscard]] bool has_many_small_groups() const;
  void lay_out_weights();
  /// Checks x, and calls `action` with it as a query.
  void with_query(const VectorView<Scalar>& x,
                  FunctionRef<void(const Query<Scalar>&)> action) const;
  void to_own_width(const Scalar* x, Index size, Scalar* out) const;
  [[nodiscard]] FeatureView<Scalar> in_own_form(const FeatureView<Scalar>& samples, Index first,
                                                Index last) const;
  void evaluate_in_own_form(const AnySamples<Scalar>& samples, int threads,
                            FunctionRef<void(Index, double*)> take) const;
  void evaluate_tile(std::span<const Query<Scalar>> queries, double* sums) const;
  void add_kernel_terms(std::span<const Query<Scalar>> queries, double* sums) const;
  void add_weighted_values(const Scalar* values, Index first, Index last, double* sums) const;

  LandmarksPtr<Scalar> landmarks_;
  DualSolution solution_;
  bool any_width_;
  /// The transposed coefficients. Each group is followed by `widest_pack` zeros, so that a dot
  /// product may read past its end. Empty if there are many small groups.
  RowMatrix<Scalar> weights_;
  RowMatrix<double> linear_weights_;  ///< Empty unless the kernel is collapsed.
};

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/detail/gram/predictor.ipp>
#endif
