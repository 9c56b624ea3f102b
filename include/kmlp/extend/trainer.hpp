#pragma once
#include <concepts>
#include <functional>
#include <kmlp/core/control.hpp>
#include <kmlp/core/views.hpp>
#include <kmlp/extend/learned_kernel.hpp>
#include <kmlp/extend/scratch.hpp>
#include <kmlp/extend/workers.hpp>
#include <memory>
#include <optional>
#include <span>
#include <vector>

/// What the author of a model of the form f(x) = sum_i c_i k(x_i, x) + b writes, and what that code
/// is given. It sees neither the kernel nor the samples, so it works for all kinds of both.
/// expansion_model.hpp has an example.
namespace kmlp::extend {

/// The numbers of f_o(x) = sum_i c_io k(x_i, x) + b_o, for one or more outputs o.
struct Expansion {
  std::vector<Index> rows{};         ///< The training rows that are the x_i.
  RowMatrix<double> coefficients{};  ///< c: a row for each of `rows`, and a column for each output.
  std::vector<double> intercepts{};  ///< b: one for each output. Empty means 0 for all.
};

/// Some columns of the kernel matrix, laid out to meet many rows.
class KernelColumns {
 public:
  KernelColumns() = default;
  KernelColumns(const KernelColumns&) = delete;
  KernelColumns& operator=(const KernelColumns&) = delete;
  virtual ~KernelColumns() = default;

  /// sums[c] += sum_r weights[r] K(rows[r], column c). It needs no memory for those values.
  virtual void add_rows(std::span<const Index> rows, std::span<const double> weights,
                        std::span<double> sums) const = 0;
};

/// K_ij = k(x_i, x_j) for the training rows. Its values are computed when they are asked for, on
/// all the threads of the fit. A row number out of range throws `InvalidData`.
class KernelMatrix {
 public:
  KernelMatrix() = default;
  KernelMatrix(const KernelMatrix&) = delete;
  KernelMatrix& operator=(const KernelMatrix&) = delete;
  virtual ~KernelMatrix() = default;

  /// The number of rows, with those of weight 0.
  [[nodiscard]] virtual Index size() const = 0;

  /// K_ii.
  [[nodiscard]] virtual double diagonal(Index row) const = 0;

  /// The relative error of a value: the machine epsilon of the model's scalar type.
  [[nodiscard]] virtual double rounding() const = 0;

  /// The result must not outlive this matrix.
  [[nodiscard]] virtual std::unique_ptr<const KernelColumns> columns(
      std::span<const Index> chosen) const = 0;

  /// The submatrix of these rows and columns. Throws `OutOfMemory` if it cannot fit.
  [[nodiscard]] virtual RowMatrix<double> block(std::span<const Index> rows,
                                                std::span<const Index> columns) const = 0;

  /// The values of `f` at these training rows: a row for each, and a column for each output. This
  /// is a product with the matrix that needs no memory for it.
  [[nodiscard]] virtual RowMatrix<double> evaluate(const Expansion& f,
                                                   std::span<const Index> rows) const = 0;
};

/// What `TrainingSet::solve_ridge` returns.
struct RidgeSolution {
  Expansion expansion{};  ///< The function found.
  double lambda = 0;      ///< As given or chosen.
  FitReport report{};     ///< How the solve ended.
};

/// The kernel's values for some new samples x.
struct KernelRows {
  /// k(x, x_i): a row for each sample, and a column for each row that the model keeps.
  Eigen::Map<const RowMatrix<double>> values;
  /// k(x, x) for each sample, or 0 with `Precomputed`.
  Eigen::Map<const ColumnVector<double>> diagonal;

  /// Borrows both.
  [[nodiscard]] static KernelRows of(const RowMatrix<double>& k, const ColumnVector<double>& own) {
    return {{k.data(), k.rows(), k.cols()}, {own.data(), own.size()}};
  }
};

/// The data of one fit. All of it has been checked: the numbers are finite, and the sizes agree.
class TrainingSet : public Workers {
 public:
  TrainingSet(const TrainingSet&) = delete;
  TrainingSet& operator=(const TrainingSet&) = delete;
  virtual ~TrainingSet() = default;

  /// The kernel's values for the training rows.
  [[nodiscard]] virtual const KernelMatrix& kernel_matrix() const = 0;

  /// The same, for a solver that reads its values many times. They are kept if that is faster than
  /// computing them again, and if they fit in a quarter of the memory.
  [[nodiscard]] virtual const KernelMatrix& kernel_matrix_for_reuse() const = 0;

  /// A row for each row of the kernel matrix; none if the model's task has no targets.
  [[nodiscard]] virtual const MatrixView<double>& targets() const = 0;
  /// One for each row of the kernel matrix.
  [[nodiscard]] virtual const SampleWeights& weights() const = 0;

  /// The rows of positive weight. The others must take no part: in a search, they are the test
  /// rows.
  [[nodiscard]] virtual const std::vector<Index>& rows() const = 0;

  /// Tells the caller of `fit` the share done, from 0 to 1, and throws `Interrupted` if the fit was
  /// cancelled or its time is up. Call it between steps, from the thread that runs `train`.
  virtual void report_progress(double fraction) const = 0;

  /// `KernelRidge`'s solution for these `targets`, which have a row for each row of the kernel
  /// matrix. An unset lambda has the least leave-one-out error. It reports the progress of the
  /// whole fit.
  [[nodiscard]] virtual RidgeSolution solve_ridge(const RowMatrix<double>& targets,
                                                  std::optional<double> lambda,
                                                  bool intercept) const = 0;

  /// The same with `gram`, a matrix of the `rows()`, in the place of the kernel's.
  [[nodiscard]] virtual RidgeSolution solve_ridge(const RowMatrix<double>& targets,
                                                  std::optional<double> lambda, bool intercept,
                                                  const RowMatrix<double>& gram) const = 0;

 protected:
  using Workers::Workers;
};

/// The fitted values of a model that keeps nothing but its expansion.
struct NoFittedValues {
  /// Lists the members by name, for files and searches.
  static void fields(auto& /*self*/, auto&& /*visit*/) {}
};

/// What training returns. `FittedValues` is whatever else the model keeps, such as its classes or a
/// penalty that it chose. Its static `fields(self, visit)` lists them for files.
template <class FittedValues = NoFittedValues>
struct TrainingResult {
  Expansion expansion{};         ///< The function found.
  FitReport report{};            ///< How training ended.
  FittedValues fitted_values{};  ///< What else the model keeps.
};

/// The algorithm of an `ExpansionModel`. Its `Options` are a flat aggregate with `threads`,
/// `validate()` and a static `fields(self, visit)`, and `train` returns a `TrainingResult`.
///
/// These static members are optional:
///
///     void decide(const FittedValues&, std::span<double> outputs, double* prediction);
///         Turns the outputs f_o(x) into the prediction, or for a classifier into the label. With
///         it, all the fits of a search that have one kernel share its matrix. The search then
///         calls it in the place of the model's `predict`, so the two must agree.
///     std::vector<SearchAxis> search_axes(const ProblemScale&);
///         The default grid of the options. `tune` adds that of the kernel.
///     bool accepts(const FittedValues&, const Expansion&);
///         Whether the numbers in a file belong together. If not, loading throws `FileError`.
///     void restore(FittedValues&, const TrainingSet& kept);
///         After loading, computes what the file leaves out, such as a factor. `kept` has the
///         kernel matrix of the expansion's rows, in their order, and no targets.
///     constexpr bool keeps_samples_only = true;
///         The expansion has rows but no coefficients, and the model predicts `from_kernel_rows`.
///
/// A trainer that learns the kernel's parameters takes a `LearnedKernel&` after the training set.
template <class T>
concept Trainer = requires(const typename T::Options& options, const TrainingSet& data) {
  options.validate();
  { options.threads } -> std::convertible_to<int>;
  requires requires {
    { T::train(options, data).expansion } -> std::convertible_to<Expansion>;
  } || requires(LearnedKernel& kernel) {
    { T::train(options, data, kernel).expansion } -> std::convertible_to<Expansion>;
  };
};

}  // namespace kmlp::extend
