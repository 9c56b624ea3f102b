#pragma once
#include <array>
#include <kmlp/gram/landmarks.hpp>
#include <kmlp/gram/source.hpp>
#include <kmlp/kernels/linear.hpp>
#include <memory>
#include <vector>

namespace kmlp::detail {

template <class Kernel>
[[nodiscard]] bool is_linear(const Kernel& kernel) {
  return with_concrete(kernel, []<class K>(const K&) { return std::same_as<K, Linear>; });
}

/// The Gram source of a kernel on some samples. It borrows both.
template <class Kernel, class Scalar>
class KernelGram final : public GramSource<Scalar> {
  using Set = Landmarks<Kernel, Scalar>;

 public:
  KernelGram(const Kernel& kernel, const typename Set::Samples& samples)
      : kernel_(kernel),
        samples_(samples),
        queries_(samples, 0, samples.rows()),
        diagonal_(samples.rows()) {
    for (Index row = 0; row < samples.rows(); ++row) {
      diagonal_[row] = Set::diagonal(kernel, samples, row);
    }
  }

  [[nodiscard]] Index size() const override { return samples_.rows(); }
  [[nodiscard]] Scalar diagonal(Index row) const override { return diagonal_[row]; }
  [[nodiscard]] bool is_cheap() const override {
    return Set::is_cheap(kernel_, samples_) || is_linear(kernel_);
  }
  [[nodiscard]] std::unique_ptr<GramColumns<Scalar>> columns(Rows chosen) const override {
    return std::make_unique<Columns>(*this, Set(kernel_, samples_, chosen));
  }

 private:
  class Columns final : public GramColumns<Scalar> {
   public:
    Columns(const KernelGram& gram, Set set)
        : GramColumns<Scalar>(set.size(), set.cost_per_value()),
          gram_(gram),
          set_(std::move(set)) {}

    void values(Rows rows, Index first, Index last, Scalar* out, Index stride) const override {
      std::array<typename Set::Query, tile_rows> queries;  // NOLINT(*-member-init)
      for (std::size_t i = 0; i < rows.size(); ++i) queries[i] = gram_.queries_[rows[i]];
      set_.values(gram_.kernel_, std::span(queries).first(rows.size()), first, last, out, stride);
    }

    void add_rows(Rows rows, std::span<const Scalar> weights, double* sums,
                  ThreadTeam& team) const override {
      if constexpr (OnFeatures<Kernel>) {
        if (is_linear(gram_.kernel_)) return add_collapsed(rows, weights, sums, team);
      }
      GramColumns<Scalar>::add_rows(rows, weights, sums, team);
    }

   private:
    /// For the linear kernel a weighted sum of rows is the row of the weighted sum of samples.
    void add_collapsed(Rows rows, std::span<const Scalar> weights, double* sums,
                       ThreadTeam& team) const
      requires OnFeatures<Kernel>
    {
      std::vector<double> total(static_cast<std::size_t>(set_.features()));
      for (std::size_t i = 0; i < rows.size(); ++i) {
        const Scalar* x = gram_.samples_.row_data(rows[i]);
        for (double& sum : total) sum += static_cast<double>(weights[i]) * *x++;
      }
      const VectorView<Scalar> sample(total);
      const std::array query{FeatureQuery<Scalar>{sample.data(), nullptr, -1, 0}};
      const auto add_range = [&](Index first, Index last) {
        std::array<Scalar, panel_width<Scalar>> part{};
        for (Index col = first; col < last;) {
          set_.values(gram_.kernel_, query, col, col + panel_width<Scalar>, part.data(), 0);
          for (const Scalar value : part) sums[col++] += value;
        }
      };
      team.for_each_range(this->padded_size(), this->columns_per_task(1), add_range);
    }

    const KernelGram& gram_;
    Set set_;
  };

  const Kernel& kernel_;
  const typename Set::Samples& samples_;
  typename Set::Queries queries_;
  ColumnVector<Scalar> diagonal_;
};

}  // namespace kmlp::detail
