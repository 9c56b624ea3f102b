#pragma once
#include <algorithm>
#include <array>
#include <cmath>
#include <kmlp/detail/gram/predictor.hpp>
#include <kmlp/detail/simd/dispatch.hpp>
#include <kmlp/detail/simd/panels.hpp>
#include <kmlp/detail/util/memory.hpp>
#include <kmlp/detail/util/threads.hpp>
#include <kmlp/detail/util/unshared.hpp>
#include <utility>

namespace kmlp::detail {

template <class Scalar>
Predictor<Scalar>::Predictor(LandmarksPtr<Scalar> landmarks, DualSolution solution, bool any_width)
    : landmarks_(std::move(landmarks)), solution_(std::move(solution)), any_width_(any_width) {
  if (!has_many_small_groups()) lay_out_weights();
  if (landmarks_->kernel()->traits().is_linear &&
      is_worth_unpacking(outputs() * landmarks_->features(), landmarks_->sparse_samples())) {
    linear_weights_ = linear_weights();
  }
}

/// As with many rare classes. The zeros in `weights_` would then outweigh the coefficients.
template <class Scalar>
bool Predictor<Scalar>::has_many_small_groups() const {
  constexpr Index many_groups = 100;
  const Index groups = std::ssize(solution_.group_sizes);
  return groups >= many_groups && solution_.coefficients.rows() < 2 * groups * widest_pack<Scalar>;
}

template <class Scalar>
void Predictor<Scalar>::lay_out_weights() {
  const RowMatrix<double>& c = solution_.coefficients;
  weights_ = RowMatrix<Scalar>(c.cols(),
                               c.rows() + std::ssize(solution_.group_sizes) * widest_pack<Scalar>);
  std::fill_n(weights_.data(), weights_.size(), Scalar{0});
  Index padding = 0;
  solution_.for_each_group([&](Index first, Index last, const Index*) {
    for (Index i = first; i < last; ++i) {
      for (Index j = 0; j < c.cols(); ++j) weights_(j, i + padding) = static_cast<Scalar>(c(i, j));
    }
    padding += widest_pack<Scalar>;
  });
}

template <class Scalar>
Predictor<Scalar>::Predictor(const Predictor& other) = default;
template <class Scalar>
Predictor<Scalar>::Predictor(Predictor&& other) noexcept = default;
template <class Scalar>
Predictor<Scalar>& Predictor<Scalar>::operator=(Predictor&& other) noexcept = default;
template <class Scalar>
Predictor<Scalar>::~Predictor() = default;

/// By way of a copy, since assigning to an Eigen matrix is unsafe if the allocation fails.
template <class Scalar>
Predictor<Scalar>& Predictor<Scalar>::operator=(
    const Predictor& other) {  // NOLINT(*-self-assignment)
  *this = Predictor(other);
  return *this;
}

template <class Scalar>
RowMatrix<double> Predictor<Scalar>::linear_weights() const {
  if (!landmarks_->kernel()->traits().is_linear)
    throw InvalidParameter("linear_weights needs the Linear kernel");
  const SparseRows<Scalar> x = landmarks_->sparse_samples();
  require_memory(sizeof(double) * static_cast<double>(outputs()) * static_cast<double>(x.width),
                 "the matrix of linear weights", "use fewer features");
  RowMatrix<double> w(outputs(), x.width);
  std::fill_n(w.data(), w.size(), 0.0);
  solution_.for_each_group([&](Index first, Index last, const Index* output) {
    for (Index i = first; i < last; ++i) {
      for (Index j = 0; j < solution_.coefficients.cols(); ++j) {
        for (const auto [k, value] : x[i]) w(output[j], k) += solution_.coefficients(i, j) * value;
      }
    }
  });
  return w;
}

template <class Scalar>
void Predictor<Scalar>::evaluate_numbers(const VectorView<Scalar>& x, double* out) const {
  with_query(x, [&](const Query<Scalar>& query) { evaluate_tile({&query, 1}, out); });
}

template <class Scalar>
void Predictor<Scalar>::with_query(const VectorView<Scalar>& x,
                                   FunctionRef<void(const Query<Scalar>&)> action) const {
  const Index features = landmarks_->features();
  check_vector("x", x, any_width_ ? x.size() : features);
  const Scalar* numbers = x.data();
  SmallBuffer<Scalar> widened;
  if (x.size() != features) {
    Scalar* own = widened.reserve(features);
    to_own_width(x.data(), x.size(), own);
    numbers = own;
  }
  Index most_listed = -1;
  if (landmarks_->is_sparse()) {
    most_listed = features - std::count(numbers, numbers + features, Scalar{0});
  } else if (landmarks_->kind() == SampleKind::features) {
    most_listed = Query<Scalar>::most_listed(features);
  }
  SmallBuffer<Entry<Scalar>> scratch;
  action(Query<Scalar>::of(numbers, features, scratch.reserve(most_listed), most_listed));
}

template <class Scalar>
void Predictor<Scalar>::evaluate_object(const void* x, double* out) const {
  const auto query = Query<Scalar>::plain(x);
  evaluate_tile({&query, 1}, out);
}

template <class Scalar>
double Predictor<Scalar>::kernel_row(const AnySamples<Scalar>& one, double* out) const {
  const auto write_values = [&](const Query<Scalar>& query) {
    constexpr Index width = 8 * panel_width<Scalar>;
    std::array<Scalar, width> tile;  // NOLINT(*-member-init)
    for (Index first = 0; first < landmarks_->size(); first += width) {
      const Index last = std::min(first + width, landmarks_->size());
      landmarks_->values({{&query, 1}, first, whole_panels<Scalar>(last), tile.data(), width});
      std::copy_n(tile.data(), last - first, out + first);
    }
  };
  if (one.has_numbers()) {
    with_query(one.numbers().dense(), write_values);
  } else {
    write_values(Query<Scalar>::plain(one.object(0)));
  }
  check_predictions(out, landmarks_->size());
  Scalar diagonal = 0;
  if (landmarks_->kind() != SampleKind::kernel_values)
    landmarks_->kernel()->diagonal(one, 0, 1, &diagonal);
  return diagonal;
}

template <class Scalar>
void Predictor<Scalar>::gradient(const VectorView<Scalar>& x,
                                 FunctionRef<GradientOfPair<Scalar>> kernel,
                                 std::span<double> out) const {
  const Index features = landmarks_->features();
  check_vector("x", x, any_width_ ? x.size() : features);
  check_gradient_room(std::ssize(out), outputs(), x.size());
  SmallBuffer<Scalar, 3072> vectors;
  Scalar* own = vectors.reserve(3 * features);
  Scalar* x_i = own + features;
  Scalar* dk = x_i + features;
  to_own_width(x.data(), x.size(), own);

  // df_o/dx = sum_i c_io dk(x, x_i)/dx, since k is symmetric.
  SmallBuffer<double> of_other_width;
  const std::span<double> sums =
      x.size() == features ? out : of_other_width.span(outputs() * features);
  std::fill(sums.begin(), sums.end(), 0.0);
  PairGradient<Scalar> pair(features);
  solution_.for_each_group([&](Index first, Index last, const Index* output) {
    for (Index i = first; i < last; ++i) {
      landmarks_->copy_sample(i, x_i);
      kernel(pair, own, x_i, dk);
      for (Index j = 0; j < solution_.coefficients.cols(); ++j) {
        const double c = solution_.coefficients(i, j);
        for (Index k = 0; k < features; ++k) sums[output[j] * features + k] += c * dk[k];
      }
    }
  });

  // Surplus features act through their length, which is the last of `own`.
  const Index last = features - 1;
  for (Index k = 0; x.size() != features && k < x.size(); ++k) {
    const bool is_surplus = x.size() > features && k >= last;
    const double share = !is_surplus ? 1 : own[last] > 0 ? x[k] / own[last] : 0;
    for (Index o = 0; o < outputs(); ++o)
      out[o * x.size() + k] = share * sums[o * features + std::min(k, last)];
  }
  check_predictions(out.data(), std::ssize(out));
}

template <class Scalar>
void Predictor<Scalar>::unshare() {
  static_cast<void>(unshared(landmarks_));
}

template <class Scalar>
void Predictor<Scalar>::slide(const Scalar* x, std::span<const double> coefficients) {
  unshared(landmarks_).slide(x);
  for (Index i = 0; i < std::ssize(coefficients); ++i) {
    solution_.coefficients(i, 0) = coefficients[i];
    weights_(0, i) = static_cast<Scalar>(coefficients[i]);
  }
  // w = sum_i c_i x_i. The linear kernel keeps its landmarks in panels.
  constexpr Index width = panel_width<Scalar>;
  for (Index k = 0; k < linear_weights_.cols(); ++k) {
    linear_weights_(0, k) = 0;
    for (Index i = 0; i < std::ssize(coefficients); ++i)
      linear_weights_(0, k) +=
          coefficients[i] * landmarks_->panel_at(i - i % width)[k * width + i % width];
  }
}

template <class Scalar>
void Predictor<Scalar>::evaluate(const AnySamples<Scalar>& samples, int threads,
                                 FunctionRef<void(Index, double*)> take) const {
  if (landmarks_->kind() == SampleKind::objects)
    return evaluate_in_own_form(samples, threads, take);
  const FeatureView<Scalar>& x = samples.numbers();
  const Index features = landmarks_->features();
  check_queries(x, any_width_ ? x.cols() : features);
  if (x.is_sparse() == landmarks_->is_sparse() && x.cols() == features)
    return evaluate_in_own_form(samples, threads, take);

  // The samples are converted in pieces, since wide sparse ones may be huge when dense.
  constexpr Index numbers_per_piece = 4'000'000;
  constexpr Index least_rows = 256;
  const Index piece = std::max(least_rows, numbers_per_piece / features);
  for (Index first = 0; first < x.rows(); first += piece) {
    evaluate_in_own_form(in_own_form(x, first, std::min(first + piece, x.rows())), threads,
                         [&](Index row, double* sums) { take(first + row, sums); });
  }
}

template <class Scalar>
void Predictor<Scalar>::for_each_block(
    const AnySamples<Scalar>& samples, int threads,
    FunctionRef<void(Index, const RowMatrix<double>&, const ColumnVector<double>&)> take) const {
  constexpr Index rows_per_block = 128;
  landmarks_->check(samples);
  const bool has_diagonal = landmarks_->kind() != SampleKind::kernel_values;
  ThreadTeam(threads).for_each_range(samples.rows(), rows_per_block, [&](Index first, Index last) {
    const AnySamples<Scalar> own = samples.has_numbers()
                                       ? in_own_form(samples.numbers(), first, last)
                                       : samples.objects_between(first, last);
    RowMatrix<double> values(last - first, landmarks_->size());
    ColumnVector<Scalar> diagonal = ColumnVector<Scalar>::Zero(last - first);
    if (has_diagonal) landmarks_->kernel()->diagonal(own, 0, own.rows(), diagonal.data());
    const Queries<Scalar> queries(landmarks_->kind(), own, 0, own.rows());
    RowMatrix<Scalar> tile(tile_rows, whole_panels<Scalar>(values.cols()));
    for (Index top = 0; top < values.rows(); top += tile_rows) {
      const Index height = std::min(tile_rows, values.rows() - top);
      landmarks_->values(
          {queries.all().subspan(top, height), 0, tile.cols(), tile.data(), tile.cols()});
      for (Index i = 0; i < height; ++i)
        std::copy_n(&tile(i, 0), values.cols(), &values(top + i, 0));
    }
    check_predictions(values.data(), values.size());
    take(first, values, diagonal.template cast<double>());
  });
}

template <class Scalar>
void Predictor<Scalar>::write_values(const AnySamples<Scalar>& samples, int threads,
                                     Scalar* out) const {
  evaluate(samples, threads, [&](Index row, const double* sums) {
    for (Index o = 0; o < outputs(); ++o) out[row * outputs() + o] = static_cast<Scalar>(sums[o]);
  });
}

/// Features that x lacks are 0. Surplus ones become the last feature, by their length, so that no
/// dot product or distance changes. A precomputed row needs only the columns that the model knows.
template <class Scalar>
void Predictor<Scalar>::to_own_width(const Scalar* x, Index size, Scalar* out) const {
  const Index features = landmarks_->features();
  if (landmarks_->kind() == SampleKind::kernel_values || size == features) {
    if (size < features)
      throw InvalidData("the model needs at least ", features,
                        " kernel values for a sample, but got ", size);
    std::copy_n(x, features, out);
    return;
  }
  const Index shared = std::min(size, features - 1);
  std::fill(std::copy_n(x, shared, out), out + features, Scalar{0});
  Scalar surplus = 0;
  for (Index k = shared; k < size; ++k) surplus += x[k] * x[k];
  out[features - 1] = std::sqrt(surplus);
  check_predictions(&surplus, 1);
}

/// The rows [first, last), dense or sparse as the landmarks are, and as wide as `to_own_width`
/// makes them.
template <class Scalar>
FeatureView<Scalar> Predictor<Scalar>::in_own_form(const FeatureView<Scalar>& samples, Index first,
                                                   Index last) const {
  const Index features = landmarks_->features();
  if (!samples.is_sparse() && !landmarks_->is_sparse()) {
    RowMatrix<Scalar> own(last - first, features);
    for (Index row = first; row < last; ++row)
      to_own_width(samples.dense().row_data(row), samples.cols(), &own(row - first, 0));
    return FeatureView<Scalar>::owning(std::move(own));
  }
  SparseRows<Scalar> rows{features};
  const Index kept = samples.cols() == features ? features : features - 1;
  for (Index row = first; row < last; ++row) {
    Scalar surplus = 0;
    const auto add = [&](Index column, Scalar value) {
      if (column < kept) return rows.add(column, value);
      surplus += value * value;
    };
    if (samples.is_sparse()) {
      for (const auto [column, value] : samples.sparse()[row]) add(column, value);
    } else {
      for (Index k = 0; k < samples.cols(); ++k) add(k, samples.dense()(row, k));
    }
    check_predictions(&surplus, 1);
    rows.add(features - 1, std::sqrt(surplus));
    rows.end_row();
  }
  if (landmarks_->is_sparse()) return {std::move(rows), false};
  return FeatureView<Scalar>::owning(rows.dense());
}

template <class Scalar>
void Predictor<Scalar>::evaluate_in_own_form(const AnySamples<Scalar>& samples, int threads,
                                             FunctionRef<void(Index, double*)> take) const {
  // Few queries keep a tile in the first-level cache, and many share the reading of wide samples.
  // With very many outputs, fewer are taken, so that their sums need little memory.
  constexpr Index most_sums = 1'000'000;
  const Index height = std::clamp<Index>(most_sums / std::max<Index>(1, outputs()), 1,
                                         landmarks_->is_wide() ? tile_rows : tile_rows / 4);
  // A collapsed kernel costs about 8 operations for each weight that a query, often sparse, meets.
  constexpr Index most_weights_met = 256;
  const Index cost =
      linear_weights_.size() > 0
          ? 8 * outputs() * std::min(most_weights_met, linear_weights_.cols())
          : landmarks_->size() * (landmarks_->cost_per_value() + solution_.coefficients.cols());
  const auto evaluate_range = [&](Index first, Index last) {
    std::vector<double> sums(static_cast<std::size_t>(height * outputs()));
    for (Index row = first; row < last; row += height) {
      const Index end = std::min(row + height, last);
      const Queries<Scalar> queries(landmarks_->kind(), samples, row, end);
      evaluate_tile(queries.all(), sums.data());
      for (Index i = row; i < end; ++i) take(i, sums.data() + (i - row) * outputs());
    }
  };
  ThreadTeam(threads).for_each_range(samples.rows(), round_up(rows_per_task(cost), height),
                                     evaluate_range);
}

template <class Scalar>
void Predictor<Scalar>::evaluate_tile(std::span<const Query<Scalar>> queries, double* sums) const {
  // f_o = b_o
  const Index height = std::ssize(queries);
  for (Index i = 0; i < height; ++i)
    std::copy_n(solution_.intercepts.data(), outputs(), sums + i * outputs());
  if (linear_weights_.size() > 0) {
    // f_o += w_o . x
    for (Index i = 0; i < height; ++i) {
      for (Index o = 0; o < outputs(); ++o)
        sums[i * outputs() + o] += queries[i].dot(&linear_weights_(o, 0), linear_weights_.cols());
    }
  } else {
    // f_o += sum_i c_io k(x_i, x)
    add_kernel_terms(queries, sums);
  }
  for (const double sum : std::span(sums, height * outputs())) {
    const auto rounded = static_cast<Scalar>(sum);
    check_predictions(&rounded, 1);
  }
}

template <class Scalar>
void Predictor<Scalar>::add_kernel_terms(std::span<const Query<Scalar>> queries,
                                         double* sums) const {
  constexpr Index tile_width = 2048 / sizeof(Scalar);  // Eight rows of it take 16 kB of cache.
  constexpr Index stride = tile_width + widest_pack<Scalar>;
  alignas(widest_pack_bytes) std::array<Scalar, tile_rows * stride> tile;  // NOLINT(*-member-init)
  for (Index first = 0; first < landmarks_->size(); first += tile_width) {
    const Index last = std::min(first + tile_width, landmarks_->size());
    landmarks_->values({queries, first, whole_panels<Scalar>(last), tile.data(), stride});
    for (Index i = 0; i < std::ssize(queries); ++i) {
      Scalar* values = &tile[i * stride];
      std::fill_n(values + last - first, widest_pack<Scalar>, Scalar{0});
      add_weighted_values(values, first, last, sums + i * outputs());
    }
  }
}

/// Adds what one query's kernel values against the landmarks [first, last) contribute.
template <class Scalar>
void Predictor<Scalar>::add_weighted_values(const Scalar* values, Index first, Index last,
                                            double* sums) const {
  const auto outputs_per_group = static_cast<std::size_t>(weights_.rows());
  Index padding = 0;
  solution_.for_each_group([&](Index group_first, Index group_last, const Index* output) {
    const Index begin = std::max(group_first, first);
    const Index end = std::min(group_last, last);
    if (begin < end && weights_.size() == 0) {
      for (Index j = 0; j < solution_.coefficients.cols(); ++j) {
        double sum = 0;
        for (Index i = begin; i < end; ++i) sum += solution_.coefficients(i, j) * values[i - first];
        sums[output[j]] += sum;
      }
    } else if (begin < end) {
      tuned<add_dot_products<Scalar>>(weights_.data() + begin + padding, weights_.cols(),
                                      values + begin - first, end - begin,
                                      {output, outputs_per_group}, sums);
    }
    padding += widest_pack<Scalar>;
  });
}

}  // namespace kmlp::detail
