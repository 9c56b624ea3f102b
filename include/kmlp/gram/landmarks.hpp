#pragma once
#include <algorithm>
#include <kmlp/core/checks.hpp>
#include <kmlp/core/dataset.hpp>
#include <kmlp/gram/feature_landmarks.hpp>
#include <kmlp/kernels/concepts.hpp>
#include <kmlp/kernels/precomputed.hpp>
#include <kmlp/kernels/setting.hpp>
#include <kmlp/linalg/panels.hpp>
#include <span>
#include <vector>

/// Landmarks are a copy of some samples, laid out to be the columns of a kernel matrix. There is a
/// class for each kind of sample, and all have the same members:
///
///     values(kernel, queries, first, last, out, stride)
///
/// writes k(queries[r], landmark c) to `out[r * stride + c - first]`. `first` and `last` are
/// multiples of `panel_width`; columns past the last landmark get values of no meaning.
namespace kmlp::detail {

/// Samples of the kernel's own type.
template <class Kernel, class Scalar>
class ObjectLandmarks {
 public:
  using OneSample = typename Kernel::Sample;
  using Samples = SampleView<OneSample>;
  using Queries = PlainQueries<Samples>;
  using Query = const OneSample*;

  ObjectLandmarks(const Kernel& /*kernel*/, const Samples& samples, std::span<const Index> rows)
      : samples_(take_rows(samples, rows)) {}

  [[nodiscard]] static bool is_cheap(const Kernel&, const Samples&) { return false; }
  [[nodiscard]] static bool is_worth_storing(const Kernel&, const Samples&) { return true; }
  [[nodiscard]] static Scalar diagonal(const Kernel& kernel, const Samples& samples, Index row) {
    return static_cast<Scalar>(kernel.value(*samples.row_data(row), *samples.row_data(row)));
  }
  static void check_training(const Samples& samples) { check_training_samples(samples); }

  [[nodiscard]] Index size() const { return std::ssize(samples_); }
  [[nodiscard]] Index cost_per_value() const { return 2000; }
  [[nodiscard]] Index stretch() const { return panel_width<Scalar>; }
  void check(const Samples& /*queries*/) const {}
  void with_query(const OneSample& x, const auto& action) const { action(&x); }
  [[nodiscard]] const std::vector<OneSample>& samples() const { return samples_; }

  void save(const StateWriter& out) const { out("samples", samples_); }
  [[nodiscard]] static ObjectLandmarks load(const StateReader& in, const Kernel& kernel,
                                            std::span<const Index> rows) {
    const auto samples = in.get<std::vector<OneSample>>("samples");
    in.require(samples.size() == rows.size(), "has the wrong number of samples");
    return {kernel, samples, first_indices(std::ssize(rows))};
  }

  void values(const Kernel& kernel, std::span<const Query> queries, Index first, Index last,
              Scalar* out, Index stride) const {
    fill_block(queries, first, last, size(), out, stride,
               [&](Query query, Index col) { return kernel.value(samples_[col], *query); });
  }

 private:
  std::vector<OneSample> samples_;
};

/// Columns of a precomputed matrix, whose rows are the queries.
template <class Scalar>
class PrecomputedLandmarks {
 public:
  using Samples = MatrixView<Scalar>;
  using OneSample = VectorView<Scalar>;
  using Queries = PlainQueries<Samples>;
  using Query = const Scalar*;

  PrecomputedLandmarks(Precomputed /*kernel*/, const Samples& samples, std::span<const Index> rows)
      : features_(samples.cols()), columns_(rows.begin(), rows.end()) {}

  [[nodiscard]] static bool is_cheap(Precomputed, const Samples&) { return true; }
  [[nodiscard]] static bool is_worth_storing(Precomputed, const Samples&) { return false; }
  [[nodiscard]] static Scalar diagonal(Precomputed, const Samples& samples, Index row) {
    return samples(row, row);
  }
  static void check_training(const Samples& matrix) {
    check_training_samples(matrix);
    check_square(matrix);
    const Scalar allowed = Scalar(1e-4) * matrix.matrix().cwiseAbs().maxCoeff();
    for (Index i = 0; i < matrix.rows(); ++i) {
      for (Index j = 0; j < i; ++j) {
        if (std::abs(matrix(i, j) - matrix(j, i)) <= allowed) continue;
        throw InvalidData("a precomputed kernel matrix must be symmetric, but (", i, ", ", j,
                          ") is ", matrix(i, j), " and (", j, ", ", i, ") is ", matrix(j, i));
      }
    }
  }

  [[nodiscard]] Index size() const { return std::ssize(columns_); }
  [[nodiscard]] Index features() const { return features_; }
  [[nodiscard]] Index cost_per_value() const { return 32; }
  [[nodiscard]] Index stretch() const { return panel_width<Scalar>; }
  void check(const Samples& queries) const { check_queries(queries, features_); }
  void with_query(const OneSample& x, const auto& action) const {
    check_vector("x", x, features_);
    action(x.data());
  }

  /// A LIBSVM model knows only the last training row that it uses.
  void to_own_width(const Scalar* x, Index size, Scalar* out) const {
    if (size < features_)
      throw InvalidData("the model needs at least ", features_,
                        " kernel values for a sample, but got ", size);
    std::copy_n(x, features_, out);
  }

  [[nodiscard]] bool has_form_of(const Samples& queries) const {
    return queries.cols() == features_;
  }
  [[nodiscard]] RowMatrix<Scalar> in_own_form(const Samples& queries, Index first,
                                              Index last) const {
    RowMatrix<Scalar> own(last - first, features_);
    for (Index row = first; row < last; ++row)
      to_own_width(queries.row_data(row), queries.cols(), &own(row - first, 0));
    return own;
  }

  void save(const StateWriter& out) const { out("training_rows", features_); }
  [[nodiscard]] static PrecomputedLandmarks load(const StateReader& in, Precomputed kernel,
                                                 std::span<const Index> rows) {
    const auto size = in.get<int>("training_rows");
    in.require(
        size > 0 && std::all_of(rows.begin(), rows.end(), [&](Index row) { return row < size; }),
        "names a row that it was not trained on");
    return {kernel, RowMatrix<Scalar>(0, size), rows};
  }

  void values(Precomputed, std::span<const Query> queries, Index first, Index last, Scalar* out,
              Index stride) const {
    fill_block(queries, first, last, size(), out, stride,
               [&](Query query, Index col) { return query[columns_[col]]; });
  }

 private:
  Index features_;
  std::vector<Index> columns_;
};

template <class Kernel>
concept OnObjects = requires { typename Kernel::Sample; };

template <class Kernel>
concept OnFeatures = !OnObjects<Kernel> && !std::same_as<Kernel, Precomputed>;

template <class Kernel, class Scalar>
using Landmarks =
    std::conditional_t<OnFeatures<Kernel>, FeatureLandmarks<Kernel, Scalar>,
                       std::conditional_t<OnObjects<Kernel>, ObjectLandmarks<Kernel, Scalar>,
                                          PrecomputedLandmarks<Scalar>>>;

/// The kernel to fit on these samples.
template <class Kernel>
[[nodiscard]] Kernel resolve_on(const KernelSetting<Kernel>& setting,
                                [[maybe_unused]] const auto& samples,
                                [[maybe_unused]] const SampleWeights& weights) {
  return setting.resolve([&] {
    if constexpr (OnFeatures<Kernel>) return scale_of(samples, weights);
    return DataScale{};
  });
}

}  // namespace kmlp::detail
