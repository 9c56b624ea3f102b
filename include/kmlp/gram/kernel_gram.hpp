#pragma once
#include <array>
#include <kmlp/gram/landmarks.hpp>
#include <kmlp/gram/source.hpp>
#include <kmlp/kernels/linear.hpp>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

namespace kmlp::detail {

/// Only these kernels pay to compile the linear paths.
template <class Kernel>
concept MayBeLinear = std::same_as<Kernel, Linear> || requires { typename Kernel::Alternatives; };

template <class Kernel>
[[nodiscard]] bool is_linear(const Kernel& kernel) {
  return with_concrete(kernel, []<class K>(const K&) { return std::same_as<K, Linear>; });
}

/// Columns of K = F F'. A weighted sum of rows is the row of the weighted sum of samples, so a copy
/// of the samples is made only if single values are asked for.
template <class Scalar>
class FactoredColumns final : public GramColumns<Scalar> {
 public:
  using Maker = std::function<std::unique_ptr<GramColumns<Scalar>>(Rows)>;

  FactoredColumns(const GramFactor<Scalar>& factor, Rows chosen, Maker make)
      : GramColumns<Scalar>(std::ssize(chosen), 128, max_stretch),
        factor_(factor),
        chosen_(chosen.begin(), chosen.end()),
        make_(std::move(make)) {}

  void values(Rows rows, Index first, Index last, Scalar* out, Index stride) const override {
    std::call_once(is_made_, [this] { plain_ = make_(chosen_); });
    plain_->values(rows, first, last, out, stride);
  }

  [[nodiscard]] bool is_factored() const override { return true; }

  void add_rows(Rows rows, std::span<const Scalar> weights, double* sums,
                ThreadTeam& team) const override {
    std::vector<double> total = factor_.origin();
    for (std::size_t i = 0; i < rows.size(); ++i) factor_.add(rows[i], weights[i], total);
    team.for_each_range(this->size(), 2048, [&](Index first, Index last) {
      for (Index col = first; col < last; ++col) sums[col] += factor_.dot(chosen_[col], total);
    });
  }

 private:
  const GramFactor<Scalar>& factor_;
  std::vector<Index> chosen_;
  Maker make_;
  mutable std::once_flag is_made_;
  mutable std::unique_ptr<GramColumns<Scalar>> plain_;
};

/// The Gram source of a kernel on some samples. It borrows both.
template <class Kernel, class Scalar>
class KernelGram final : public GramSource<Scalar> {
  using Set = Landmarks<Kernel, Scalar>;
  using Samples = typename Set::Samples;

 public:
  KernelGram(const Kernel& kernel, const Samples& samples)
      : kernel_(kernel),
        samples_(samples),
        queries_(samples_, 0, samples.rows()),
        diagonal_(samples.rows()) {
    for (Index row = 0; row < samples.rows(); ++row) {
      diagonal_[row] = Set::diagonal(kernel, samples, row);
    }
    if constexpr (MayBeLinear<Kernel>) {
      const bool is_worth_it =
          !samples.is_sparse() || is_worth_unpacking(samples.cols(), samples.sparse());
      if (is_linear(kernel) && is_worth_it) factor_.emplace(queries_, samples.cols());
    }
  }

  [[nodiscard]] Index size() const override { return samples_.rows(); }
  [[nodiscard]] Scalar diagonal(Index row) const override { return diagonal_[row]; }
  [[nodiscard]] bool is_cheap() const override {
    return Set::is_cheap(kernel_, samples_) || factor_;
  }
  [[nodiscard]] const GramFactor<Scalar>* factor() const override {
    return factor_ ? &*factor_ : nullptr;
  }

  [[nodiscard]] std::unique_ptr<GramColumns<Scalar>> columns(Rows chosen) const override {
    const auto copy = [this](Rows rows) { return columns(Set(kernel_, samples_, rows)); };
    if constexpr (MayBeLinear<Kernel>) {
      if (factor_) return std::make_unique<FactoredColumns<Scalar>>(*factor_, chosen, copy);
    }
    return copy(chosen);
  }

  /// The columns may also be other samples of the same form.
  [[nodiscard]] std::unique_ptr<GramColumns<Scalar>> columns(Set landmarks) const {
    return std::make_unique<Columns>(*this, std::move(landmarks));
  }

 private:
  class Columns final : public GramColumns<Scalar> {
   public:
    Columns(const KernelGram& gram, Set set)
        : GramColumns<Scalar>(set.size(), set.cost_per_value(), set.stretch()),
          gram_(gram),
          set_(std::move(set)) {}

    [[nodiscard]] Index rows_at_once() const override {
      if constexpr (OnFeatures<Kernel>) return set_.is_wide() ? 16 : 1;
      return 1;
    }

    void values(Rows rows, Index first, Index last, Scalar* out, Index stride) const override {
      std::array<typename Set::Query, tile_rows> queries;  // NOLINT(*-member-init)
      for (std::size_t i = 0; i < rows.size(); ++i) queries[i] = gram_.queries_[rows[i]];
      set_.values(gram_.kernel_, std::span(queries).first(rows.size()), first, last, out, stride);
    }

   private:
    const KernelGram& gram_;
    Set set_;
  };

  const Kernel& kernel_;
  /// A view that can be copied may have been made for the constructor's call alone.
  std::conditional_t<std::is_copy_constructible_v<Samples> && !std::same_as<Kernel, Precomputed>,
                     Samples, const Samples&>
      samples_;
  typename Set::Queries queries_;
  ColumnVector<Scalar> diagonal_;
  std::optional<GramFactor<Scalar>> factor_;
};

}  // namespace kmlp::detail
