#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/detail/model/regularization_path.hpp>
#include <kmlp/detail/uncertainty/interval_rule.hpp>
#include <kmlp/detail/uncertainty/width_curve.hpp>
#include <kmlp/detail/util/threads.hpp>

namespace kmlp::detail {

/// The ceil(share (n + 1))-th smallest of n values. A new one exceeds it with a chance of at most
/// 1 - share.
inline double conformal_quantile(std::vector<WeightedValue> values, double share) {
  constexpr double rounding = 1e-9;
  const auto n = static_cast<double>(values.size());
  return weighted_quantile(values, std::min(1.0, (share * (n + 1) - rounding) / n));
}

template <class T>
IntervalRule<T>::IntervalRule(const HeldOutErrors& errors, double level, bool adaptive,
                              std::uint64_t seed, int threads, const Monitor& monitor)
    : level_(level) {
  constexpr Index least_rows_to_adapt = 100;
  const Index rows = errors.truth.rows();
  const std::vector<double> difficulties =
      adaptive && rows >= least_rows_to_adapt ? learn_difficulty(errors, seed, threads, monitor)
                                              : std::vector<double>(static_cast<std::size_t>(rows));
  const auto residual = [&](Index row) { return errors.truth(row, 0) - errors.predicted(row, 0); };
  std::vector<RatedError> rated;
  for (Index row = 0; row < rows; ++row)
    rated.push_back({difficulties[row], std::abs(residual(row)), errors.weights[row]});
  widths_ = fit_width_curve(rated);

  // Each end may miss half of 1 - level.
  std::vector<WeightedValue> ratios;
  for (Index row = 0; row < rows; ++row)
    ratios.push_back({residual(row) / widths_.apply(difficulties[row]), errors.weights[row]});
  upper_ = std::max(0.0, conformal_quantile(ratios, (1 + level) / 2));
  for (WeightedValue& ratio : ratios) ratio.value = -ratio.value;
  lower_ = -std::max(0.0, conformal_quantile(ratios, (1 + level) / 2));
  is_nonnegative_ = *std::min_element(errors.truth.data(), errors.truth.data() + rows) >= 0;
}

template <class T>
std::vector<double> IntervalRule<T>::learn_difficulty(const HeldOutErrors& errors,
                                                      std::uint64_t seed, int threads,
                                                      const Monitor& monitor) {
  constexpr int quantiles = 32;
  constexpr int centres = 200;
  const Index rows = errors.truth.rows();
  const FitControl control = monitor.inner_control(errors.weights);
  sees_features_ = errors.features && !errors.features->is_sparse();
  const RowMatrix<double> all_clues = clues(errors.predicted, errors.features);
  scaler_ = RankScaler({.quantiles = quantiles});
  scaler_.fit(all_clues, control);
  const RowMatrix<double> x = scaled(all_clues);

  // The target is the rank of an error's size, so that a few large errors do not dominate.
  RowMatrix<double> sizes(rows, 1);
  for (Index row = 0; row < rows; ++row)
    sizes(row, 0) = std::abs(errors.truth(row, 0) - errors.predicted(row, 0));
  RankScaler ranks;
  ranks.fit(sizes, control);
  const RowMatrix<double> y = ranks.transform(sizes);
  difficulty_ = NystroemRidge<RBF, T>({.centres = centres, .seed = seed, .threads = threads});
  difficulty_.fit(x, y, control);

  // On the rows that it has learned, it would promise too much. The folds take its parameters.
  NystroemRidgeOptions options = difficulty_.options();
  options.lambda = difficulty_.lambda();
  const NystroemRidge<RBF, T> blank(difficulty_.kernel(), options);
  const int count = static_cast<int>(sorted_distinct(errors.folds).size());
  const std::vector<Fold> folds =
      count > 1 ? grouped_folds(errors.folds, count) : plain_folds(rows, 2, seed);
  std::vector<double> held_out(static_cast<std::size_t>(rows));
  ThreadTeam(threads).for_each(std::ssize(folds), [&](Index i) {
    const FoldResult result = run_fold(
        blank, x, y, folds[i], monitor.inner_control(errors.weights.subset(folds[i].train)), {});
    for (Index k = 0; k < std::ssize(folds[i].test); ++k)
      held_out[folds[i].test[k]] = result.outputs.predictions(k, 0);
  });
  return held_out;
}

template <class T>
RowMatrix<double> IntervalRule<T>::clues(const MatrixView<double>& predicted,
                                         const std::optional<FeatureView<double>>& features) const {
  if (!sees_features_ || !features) return copy_of(predicted);
  const FeatureView<double> x = dense_rows(*features);
  RowMatrix<double> joined(x.rows(), x.cols() + 1);
  for (Index row = 0; row < x.rows(); ++row)
    *std::copy_n(x.dense().row_data(row), x.cols(), &joined(row, 0)) = predicted(row, 0);
  return joined;
}

/// The prediction is the best single clue, so it weighs as much in a distance as all features.
[[nodiscard]] inline double weight_of_prediction(Index clues) {
  return std::sqrt(std::max(1.0, static_cast<double>(clues - 1)));
}

template <class T>
RowMatrix<double> IntervalRule<T>::scaled(const RowMatrix<double>& clues) const {
  RowMatrix<double> x = scaler_.transform(clues);
  const double weight = weight_of_prediction(x.cols());
  for (Index row = 0; row < x.rows(); ++row) x(row, x.cols() - 1) *= weight;
  return x;
}

template <class T>
void IntervalRule<T>::write_ends(double predicted, double difficulty, double* ends) const {
  const double width = widths_.apply(difficulty);
  ends[0] = predicted + lower_ * width;
  ends[1] = predicted + upper_ * width;
  // If none of n targets was negative, the next is so with a chance of at most 1 / (n + 1).
  if (is_nonnegative_) ends[0] = std::max(ends[0], std::min(0.0, predicted));
  check_predictions(ends, 2);
}

template <class T>
RowMatrix<double> IntervalRule<T>::around(
    const MatrixView<double>& predicted, const std::optional<FeatureView<double>>& features) const {
  const RowMatrix<double> difficulties =
      widths_.knots.size() > 1 ? difficulty_.predict(scaled(clues(predicted, features)))
                               : filled_matrix(predicted.rows(), 1, 0);
  RowMatrix<double> ends(predicted.rows(), 2);
  for (Index row = 0; row < ends.rows(); ++row)
    write_ends(predicted(row, 0), difficulties(row, 0), &ends(row, 0));
  return ends;
}

template <class T>
void IntervalRule<T>::around_one(double predicted, const VectorView<double>* features,
                                 std::span<double> ends) const {
  check_room(std::ssize(ends), 2);
  if (widths_.knots.size() == 1) return write_ends(predicted, 0, ends.data());

  // What `clues` and `scaled` do, for one row.
  const Index seen = sees_features_ && features != nullptr ? features->size() : 0;
  SmallBuffer<double> buffer;
  const std::span<double> x = buffer.span(seen + 1);
  if (seen > 0) std::copy_n(features->data(), seen, x.begin());
  x.back() = predicted;
  SmallBuffer<double> for_ranks;
  const std::span<const double> ranks = ColumnMaps::of(scaler_).apply_to_one(x, for_ranks);
  std::copy(ranks.begin(), ranks.end(), x.begin());
  x.back() *= weight_of_prediction(std::ssize(x));

  write_ends(predicted, difficulty_.predict_one(x), ends.data());
}

template <class T>
void IntervalRule<T>::save(const StateWriter& out) const {
  out("level", level_);
  out("lower", lower_);
  out("upper", upper_);
  out("is_nonnegative", is_nonnegative_);
  out("widths", widths_);
  if (widths_.knots.size() == 1) return;
  out("sees_features", sees_features_);
  out("scaler", scaler_);
  out("difficulty", difficulty_);
}

template <class T>
void IntervalRule<T>::load(const StateReader& in) {
  in("level", level_);
  in("lower", lower_);
  in("upper", upper_);
  in("is_nonnegative", is_nonnegative_);
  in("widths", widths_);
  in.require(level_ > 0 && level_ < 1 && lower_ <= 0 && upper_ >= 0 && widths_.is_valid() &&
                 widths_.limit == 0 && !widths_.values.empty() && widths_.values[0] > 0,
             "has parts that do not fit together");
  if (widths_.knots.size() == 1) return;
  in("sees_features", sees_features_);
  in("scaler", scaler_);
  in("difficulty", difficulty_);
}

}  // namespace kmlp::detail
