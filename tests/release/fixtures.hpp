#pragma once
// The models in tests/data/release-0.1, their data, and the outputs that are recorded for each.
// write_fixtures.cpp compiles this file against release 0.1, so it may use only that release's
// public names. Neither the data nor a model's type may change.
#include <cstdint>
#include <fstream>
#include <kmlp/kmlp.hpp>
#include <limits>
#include <map>
#include <string>
#include <type_traits>
#include <vector>

namespace kmlp::release {

using Matrix = RowMatrix<double>;
using Vector = ColumnVector<double>;

template <class Samples>
struct Problem {
  Samples samples;
  Vector targets;
  Samples queries;
};

struct Problems {
  Problem<Matrix> regression;
  Problem<Matrix> classes;  ///< The same samples in three classes.
  Problem<Matrix> precomputed;
  Problem<SparseRowMatrix<double>> sparse;  ///< Its targets are classes.
  Problem<std::vector<std::string>> strings;
};

/// Multiples of 1/256 in [-1, 1), from the linear congruential generator of Numerical Recipes.
/// Small sums and products of these are exact, so the data is the same on every processor.
inline Matrix exact_numbers(Index rows, Index cols, std::uint32_t state) {
  Matrix numbers(rows, cols);
  for (Index i = 0; i < numbers.size(); ++i) {
    state = state * 1664525U + 1013904223U;
    numbers.data()[i] = static_cast<double>(state >> 23U) / 256 - 1;
  }
  return numbers;
}

/// (1 + a_i . b_j)^2 for all pairs of rows.
inline Matrix quadratic_kernel(const Matrix& a, const Matrix& b) {
  Matrix values(a.rows(), b.rows());
  for (Index i = 0; i < a.rows(); ++i) {
    for (Index j = 0; j < b.rows(); ++j) {
      double sum = 1;
      for (Index k = 0; k < a.cols(); ++k) sum += a(i, k) * b(j, k);
      values(i, j) = sum * sum;
    }
  }
  return values;
}

/// The features of each row, scattered over 500 columns.
inline SparseRowMatrix<double> scattered(const Matrix& x) {
  SparseRowMatrix<double> wide(x.rows(), 500);
  for (Index row = 0; row < x.rows(); ++row) {
    wide.insert(row, 0) = x(row, 0);
    wide.insert(row, 7) = x(row, 1);
    wide.insert(row, 20 + 11 * row) = x(row, 2);
  }
  wide.makeCompressed();
  return wide;
}

/// A word over the letters ACGT for each row.
inline std::vector<std::string> spelled(const Matrix& x) {
  std::vector<std::string> words(x.rows());
  for (Index row = 0; row < x.rows(); ++row) {
    for (Index col = 0; col < x.cols(); ++col)
      words[row] += "ACGT"[static_cast<int>(2 * (x(row, col) + 1))];
  }
  return words;
}

inline Problems make_problems() {
  constexpr Index rows = 40;
  constexpr Index query_rows = 7;
  const Matrix x = exact_numbers(rows, 3, 1);
  const Matrix queries = exact_numbers(query_rows, 3, 2);
  const Matrix letters = exact_numbers(rows, 12, 3);
  Vector y(rows);
  Vector labels(rows);
  Vector word_labels(rows);
  for (Index row = 0; row < rows; ++row) {
    y[row] = x(row, 0) + x(row, 0) * x(row, 1) - x(row, 1) * x(row, 1) / 2 + x(row, 2) / 4;
    labels[row] = y[row] < -0.5 ? 7 : y[row] < 0.25 ? -2 : 3;
    word_labels[row] = letters(row, 0) + letters(row, 1) < 0 ? 0 : 1;
  }
  return {.regression = {x, y, queries},
          .classes = {x, labels, queries},
          .precomputed = {quadratic_kernel(x, x), labels, quadratic_kernel(queries, x)},
          .sparse = {scattered(x), labels, scattered(queries)},
          .strings = {spelled(letters), word_labels, spelled(exact_numbers(query_rows, 12, 4))}};
}

/// Whether `load<AnyModel>` opens a fixture.
enum class Opens { by_type_only, as_any_model };

/// Calls `visit(name, unfitted model, problem, opens)` for each fixture.
void for_each_fixture(const auto& visit) {
  using K = AnyKernel;
  using enum Opens;
  const auto [regression, classes, precomputed, sparse, strings] = make_problems();

  // Models in float.
  visit("float_svr", SVR<K, float>(), regression, as_any_model);
  visit("float_nusvr", NuSVR<K, float>(Matern32{}), regression, as_any_model);
  visit("float_svc", SVC<K, float>({.probabilities = true}), classes, as_any_model);
  visit("float_nusvc", NuSVC<K, float>(Polynomial{}, {.nu = 0.2}), classes, as_any_model);
  visit("float_one_class", OneClassSVM<K, float>(Laplacian{}), regression, as_any_model);
  visit("float_ridge", KernelRidge<K, float>({.leave_one_out = true}), regression, as_any_model);
  visit("float_nystroem_ridge", NystroemRidge<K, float>({.centres = 9}), regression, as_any_model);
  visit("float_gp", GaussianProcess<Scaled<PerFeature<RBF>>, float>({.noise = 0.05}), regression,
        as_any_model);
  visit("float_kpca", KernelPCA<K, float>({.components = 3}), regression, as_any_model);
  visit("float_adaline", KernelAdaline<K, float>(Tanh{}, {.epochs = 20}), regression, as_any_model);
  visit("float_pipeline", standardized(SVR<K, float>()), regression, as_any_model);

  // Networks. By default an RBF layer learns its widths, and in regression its feature scales. A
  // hidden kernel that is not linear gets output gains.
  const KernelMLPOptions online{.hidden_units = 11, .epochs = 20, .seed = 5};
  const KernelMLPOptions batches{
      .hidden_units = 11, .epochs = 20, .widths = Widths::per_layer, .batch_size = 8};
  visit("mlp_widths", KernelMLP<K, K>(RBF{}, Linear{}, online), regression, as_any_model);
  visit("mlp_gains", KernelMLP<K, K>(RBF{}, Tanh{}, online), regression, as_any_model);
  visit("mlp_batches", KernelMLP<K, K>(RBF{}, Linear{}, batches), regression, as_any_model);
  visit("mlp_polynomial", KernelMLP<K, K>(Polynomial{}, RBF{}, online), regression, as_any_model);
  visit("mlp_classifier", KernelMLPClassifier<K, K>(RBF{}, Logistic{}, online), classes,
        as_any_model);
  visit("float_mlp", KernelMLP<K, K, float>(RBF{}, Tanh{}, online), regression, as_any_model);
  visit("float_mlp_classifier", KernelMLPClassifier<K, K, float>(RBF{}, Linear{}, online), classes,
        as_any_model);

  // Transformers that AnyModel cannot hold.
  visit("kcca", KernelCCA<K>(RBF{}, Linear{}, {.components = 2, .kappa = 0.5}), regression,
        by_type_only);
  visit("nystroem", Nystroem<K>({.centres = 5}), regression, by_type_only);
  visit("nystroem_pipeline", Pipeline(Nystroem<K>({.centres = 5}), KernelRidge<K>(Linear{})),
        regression, by_type_only);

  // Composed kernels.
  visit("sum", KernelRidge(2.0 * RBF{0.7} + Linear{}), regression, by_type_only);
  visit("product", KernelRidge(RBF{0.3} * Polynomial{.degree = 2}), regression, by_type_only);

  // Samples other than dense rows.
  visit("spectrum", SVC(normalized(Spectrum{2})), strings, by_type_only);
  visit("weighted_degree", KernelRidge(WeightedDegree{3}), strings, by_type_only);
  visit("precomputed", SVC<Precomputed>(), precomputed, by_type_only);
  visit("sparse_svc", SVC<K>(), sparse, as_any_model);
  visit("sparse_linear_svc", SVC<K>(Linear{}), sparse, as_any_model);
  visit("sparse_float_svr", SVR<K, float>(), sparse, as_any_model);
}

/// The results of a model's methods, by the methods' names.
using Outputs = std::map<std::string, Matrix>;

/// Each matrix has a line with its name and shape, and then a line for each row.
inline void write_outputs(const Outputs& outputs, const std::string& path) {
  std::ofstream file(path);
  file.precision(std::numeric_limits<double>::max_digits10);
  for (const auto& [name, values] : outputs) {
    file << name << ' ' << values.rows() << ' ' << values.cols() << '\n';
    for (Index row = 0; row < values.rows(); ++row) {
      for (Index col = 0; col < values.cols(); ++col)
        file << values(row, col) << (col + 1 < values.cols() ? ' ' : '\n');
    }
  }
}

/// Any Eigen matrix or vector of numbers, as a matrix of double.
Matrix in_double(const auto& values) {
  Matrix copy(values.rows(), values.cols());
  for (Index row = 0; row < values.rows(); ++row) {
    for (Index col = 0; col < values.cols(); ++col)
      copy(row, col) = static_cast<double>(values(row, col));
  }
  return copy;
}

template <class M>
concept Network = requires(const M& model) { model.hidden_weights(); };

template <class M>
concept NoveltyDetector = M::task == Task::novelty_detection;

template <class M>
concept TwoViews = requires(const M& model) { model.second_kernel(); };

template <class M, class Samples>
Outputs outputs_of(const M& model, const Samples& queries) {
  Outputs outputs;
  if constexpr (TwoViews<M>) {
    outputs["transform"] = in_double(model.transform(queries));
    outputs["transform_second"] = in_double(model.transform_second(queries));
  } else {
    outputs["predict"] = in_double(model.predict(queries));
  }
  if constexpr (Classifier<M> || NoveltyDetector<M>) {
    outputs["decision_function"] = in_double(model.decision_function(queries));
    if (model.has_probabilities())
      outputs["predict_proba"] = in_double(model.predict_proba(queries));
  }
  if constexpr (requires { model.log_marginal_likelihood(); })
    outputs["predict_std"] = in_double(model.predict_std(queries));
  if constexpr (Network<M>) {
    outputs["hidden_weights"] = in_double(model.hidden_weights());
    outputs["output_weights"] = in_double(model.output_weights());
    outputs["distance_scales"] = in_double(model.distance_scales());
    outputs["feature_scales"] = in_double(model.feature_scales());
    outputs["output_gains"] = in_double(model.output_gains());
  }
  return outputs;
}

/// The outputs of a model that was just loaded, and for a network also those after one more epoch.
template <class M, class Samples>
Outputs outputs_after_loading(M model, const Problem<Samples>& problem) {
  Outputs outputs = outputs_of(model, problem.queries);
  if constexpr (Network<M>) {
    model.partial_fit(problem.samples, problem.targets);
    for (const auto& [name, values] : outputs_of(model, problem.queries))
      outputs["resumed." + name] = values;
  }
  return outputs;
}

}  // namespace kmlp::release
