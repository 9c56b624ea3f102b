#pragma once
#include <algorithm>
#include <array>
#include <functional>
#include <kmlp/core/checks.hpp>
#include <kmlp/core/memory.hpp>
#include <kmlp/core/random.hpp>
#include <kmlp/core/threads.hpp>
#include <kmlp/gram/kernel_gram.hpp>
#include <kmlp/gram/solution.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace kmlp::detail {

/// Adds to `sums` what the kernel values of the samples [first, last) contribute. In `weights` each
/// group is followed by a pack of zeros, and so is the end of `values`.
template <class Scalar>
KMLP_TUNED void add_outputs(const DualSolution& solution, const RowMatrix<Scalar>& weights,
                            const Scalar* values, Index first, Index last, double* sums) {
  Index padding = 0;
  solution.for_each_group([&](Index begin, Index end, const Index* output) {
    begin = std::max(begin, first);
    end = std::min(end, last);
    for (Index j = 0; begin < end && j < weights.rows(); ++j) {
      sums[output[j]] += static_cast<double>(
          padded_dot(values + begin - first, &weights(j, begin + padding), end - begin));
    }
    padding += pack_size<Scalar>;
  });
}

/// A `DualSolution` with its kernel and samples, ready to predict. Each sample's kernel value is
/// computed once for all outputs, and a linear kernel is collapsed to one weight vector for each.
template <class Kernel, class Scalar>
class KernelExpansion {
 public:
  using Set = Landmarks<Kernel, Scalar>;
  using Samples = typename Set::Samples;
  using Query = typename Set::Query;

  /// With `any_width`, queries go through `Set::to_own_width`.
  KernelExpansion(Kernel kernel, Set landmarks, DualSolution solution, bool any_width = false)
      : kernel_(std::move(kernel)),
        set_(std::move(landmarks)),
        solution_(std::move(solution)),
        any_width_(any_width) {
    const RowMatrix<double>& c = solution_.coefficients;
    weights_.setZero(c.cols(), c.rows() + std::ssize(solution_.group_sizes) * pack_size<Scalar>);
    Index padding = 0;
    solution_.for_each_group([&](Index first, Index last, const Index*) {
      for (Index i = first; i < last; ++i) {
        for (Index j = 0; j < c.cols(); ++j)
          weights_(j, i + padding) = static_cast<Scalar>(c(i, j));
      }
      padding += pack_size<Scalar>;
    });
    if constexpr (MayBeLinear<Kernel>) {
      if (!is_linear(kernel_)) return;
      const SparseRows<Scalar> x = set_.sparse_samples();
      if (is_worth_unpacking(outputs() * x.width, x)) linear_weights_ = collapsed(x);
    }
  }

  [[nodiscard]] const Kernel& kernel() const { return kernel_; }
  [[nodiscard]] const Set& landmarks() const { return set_; }
  [[nodiscard]] const DualSolution& solution() const { return solution_; }
  [[nodiscard]] Index outputs() const { return std::ssize(solution_.intercepts); }
  [[nodiscard]] bool takes_any_width() const { return any_width_; }
  /// With a linear kernel, a row of weights for each output. `x` are the landmarks.
  [[nodiscard]] RowMatrix<double> collapsed(const SparseRows<Scalar>& x) const {
    require_memory(8.0 * static_cast<double>(outputs()) * static_cast<double>(x.width),
                   "the matrix of linear weights", "use fewer features");
    RowMatrix<double> w = RowMatrix<double>::Zero(outputs(), x.width);
    solution_.for_each_group([&](Index first, Index last, const Index* output) {
      for (Index i = first; i < last; ++i) {
        for (Index j = 0; j < weights_.rows(); ++j) {
          for (const auto [k, value] : x[i])
            w(output[j], k) += solution_.coefficients(i, j) * value;
        }
      }
    });
    return w;
  }

  /// Writes the `outputs()` values of one sample.
  void evaluate_one(const typename Set::OneSample& x, double* out) const {
    if constexpr (!OnObjects<Kernel>) {
      if (any_width_ && x.size() != set_.features()) {
        SmallBuffer<Scalar, 1024> buffer;
        const std::span<Scalar> own(buffer.reserve(set_.features()), set_.features());
        check_finite("x", x);
        set_.to_own_width(x.data(), x.size(), own.data());
        return evaluate_one(own, out);
      }
    }
    set_.with_query(x, [&](const Query& query) { evaluate_tile({&query, 1}, out); });
  }

  /// Calls `take(row, its values)` for each sample, from several threads.
  void evaluate(const Samples& samples, int threads,
                const std::function<void(Index, double*)>& take) const {
    if constexpr (!OnObjects<Kernel>) {
      any_width_ ? check_finite("X", samples) : set_.check(samples);
      if (!set_.has_form_of(samples)) {
        const Index piece = std::max<Index>(256, 4'000'000 / set_.features());
        for (Index first = 0; first < samples.rows(); first += piece) {
          evaluate(set_.in_own_form(samples, first, std::min(first + piece, samples.rows())),
                   threads, [&](Index row, double* sums) { take(first + row, sums); });
        }
        return;
      }
    }
    const Index cost = linear_weights_.size() > 0
                           ? 8 * outputs() * std::min<Index>(256, linear_weights_.cols())
                           : set_.size() * (set_.cost_per_value() + weights_.rows());
    const Index tile_height = queries_at_once();
    const auto evaluate_range = [&](Index first, Index last) {
      std::vector<double> sums(static_cast<std::size_t>(tile_height * outputs()));
      std::array<Query, tile_rows> queries{};
      for (Index row = first; row < last; row += tile_height) {
        const Index height = std::min(tile_height, last - row);
        const typename Set::Queries prepared(samples, row, row + height);
        for (Index i = 0; i < height; ++i) queries[i] = prepared[row + i];
        evaluate_tile(std::span(queries).first(height), sums.data());
        for (Index i = 0; i < height; ++i) take(row + i, sums.data() + i * outputs());
      }
    };
    ThreadTeam(threads).for_each_range(samples.rows(), round_up(rows_per_task(cost), tile_height),
                                       evaluate_range);
  }

  /// A row of values for each sample.
  template <class Result = RowMatrix<Scalar>>
  [[nodiscard]] Result values(const Samples& samples, int threads) const {
    Result result(samples.rows(), outputs());
    evaluate(samples, threads, [&](Index row, const double* sums) {
      for (Index o = 0; o < outputs(); ++o) result(row, o) = static_cast<Scalar>(sums[o]);
    });
    return result;
  }

  void save(const StateWriter& out) const {
    out("kernel", kernel_);
    out("solution", solution_);
    set_.save(out);
    out("any_width", any_width_);
  }

  /// The file's parameters are read into `kernel`.
  [[nodiscard]] static KernelExpansion load(const StateReader& in, Kernel kernel) {
    in("kernel", kernel);
    validate_kernel(kernel);
    auto solution = in.get<DualSolution>("solution");
    in.require(solution.is_consistent(), "has parts that do not fit together");
    Set landmarks = Set::load(in, kernel, solution.rows);
    return {std::move(kernel), std::move(landmarks), std::move(solution),
            in.get<bool>("any_width")};
  }

 private:
  static constexpr Index tile_width = 2048 / sizeof(Scalar);

  /// Few keep a tile in the first-level cache, and many share the reading of wide samples.
  [[nodiscard]] Index queries_at_once() const {
    if constexpr (OnFeatures<Kernel>) return set_.is_wide() ? tile_rows : 8;
    return 8;
  }

  void evaluate_tile(std::span<const Query> queries, double* sums) const {
    const Index height = std::ssize(queries);
    for (Index i = 0; i < height; ++i) {
      std::copy_n(solution_.intercepts.data(), outputs(), sums + i * outputs());
    }
    if (linear_weights_.size() > 0) {
      add_linear(queries, sums);
    } else {
      add_kernel_terms(queries, sums);
    }
    for (const double sum : std::span(sums, height * outputs())) {
      const auto rounded = static_cast<Scalar>(sum);
      check_predictions(&rounded, 1);
    }
  }

  void add_kernel_terms(std::span<const Query> queries, double* sums) const {
    constexpr Index stride = tile_width + pack_size<Scalar>;
    alignas(pack_bytes) std::array<Scalar, tile_rows * stride> tile;  // NOLINT(*-member-init)
    for (Index first = 0; first < set_.size(); first += tile_width) {
      const Index last = std::min(first + tile_width, set_.size());
      set_.values(kernel_, queries, first, whole_panels<Scalar>(last), tile.data(), stride);
      for (Index i = 0; i < std::ssize(queries); ++i) {
        Scalar* values = &tile[i * stride];
        std::fill_n(values + last - first, pack_size<Scalar>, Scalar{0});
        add_outputs(solution_, weights_, values, first, last, sums + i * outputs());
      }
    }
  }

  void add_linear([[maybe_unused]] std::span<const Query> queries,
                  [[maybe_unused]] double* sums) const {
    if constexpr (MayBeLinear<Kernel>) {
      for (const Query& x : queries) {
        for (Index o = 0; o < outputs(); ++o)
          *sums++ += x.dot(&linear_weights_(o, 0), set_.features());
      }
    }
  }

  Kernel kernel_;
  Set set_;
  DualSolution solution_;
  bool any_width_;
  RowMatrix<Scalar> weights_;         ///< The coefficients as `add_outputs` reads them.
  RowMatrix<double> linear_weights_;  ///< Empty unless the kernel is collapsed.
};

}  // namespace kmlp::detail
