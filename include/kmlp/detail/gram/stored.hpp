#pragma once
#include <atomic>
#include <kmlp/detail/gram/source.hpp>
#include <memory>
#include <mutex>
#include <vector>

namespace kmlp::detail {

/// A whole kernel matrix that many fits and threads share. Each row is computed once, when it is
/// first needed.
template <class Scalar>
class StoredGram final : public GramSource<Scalar> {
 public:
  /// A row holds its columns in this `order`. Those that are read together should be neighbours.
  /// `megabytes` is the limit for this matrix and its rough copy together.
  StoredGram(const GramSource<Scalar>& source, Rows order, double megabytes)
      : source_(source),
        order_(order.begin(), order.end()),
        spare_megabytes_(megabytes - megabytes_for(source.size())),
        all_columns_(source.columns(order)),
        positions_(order.size()),
        rows_(order.size()) {
    for (std::size_t i = 0; i < order.size(); ++i) positions_[order[i]] = static_cast<int>(i);
  }

  [[nodiscard]] static double megabytes_for(Index size) {
    return static_cast<double>(size) * static_cast<double>(size) * sizeof(Scalar) / 0x1p20;
  }

  [[nodiscard]] Index size() const override { return source_.size(); }
  [[nodiscard]] Scalar diagonal(Index row) const override { return source_.diagonal(row); }
  [[nodiscard]] bool is_cheap() const override { return true; }
  [[nodiscard]] std::unique_ptr<GramColumns<Scalar>> columns(Rows chosen) const override {
    return std::make_unique<Columns>(*this, chosen);
  }

  /// That of the source, stored too if that pays. Empty if it would pay and does not fit.
  [[nodiscard]] RoughGram rough() const override {
    RoughGram rough = source_.rough();
    if constexpr (std::same_as<Scalar, double>) {
      if (!rough.gram || !rough.gram->is_worth_storing()) return rough;
      if (StoredGram<float>::megabytes_for(size()) > spare_megabytes_) return {};
      const std::scoped_lock lock(mutex_);
      // The source keeps its rough matrix alive.
      if (!rough_)
        rough_ = std::make_shared<StoredGram<float>>(*rough.gram, order_, spare_megabytes_);
      rough.gram = rough_;
    }
    return rough;
  }

 private:
  struct Row {
    std::mutex mutex;
    std::atomic<bool> is_ready = false;
    ColumnVector<Scalar> values;
  };

  class Columns final : public GramColumns<Scalar> {
   public:
    Columns(const StoredGram& store, Rows chosen)
        : GramColumns<Scalar>(std::ssize(chosen), cost_of_lookup, max_stretch),
          store_(store),
          positions_(static_cast<std::size_t>(this->padded_size())) {
      for (std::size_t i = 0; i < chosen.size(); ++i) positions_[i] = store.positions_[chosen[i]];
    }

    void values(Rows rows, Index first, Index last, Scalar* out, Index stride) const override {
      for (const Index row : rows) {
        const Scalar* held = store_.held(row);
        for (Index col = first; col < last; ++col) out[col - first] = held[positions_[col]];
        out += stride;
      }
    }

   private:
    const StoredGram& store_;
    std::vector<int> positions_;
  };

  [[nodiscard]] const Scalar* held(Index number) const {
    Row& row = rows_[number];
    if (!row.is_ready) {
      const std::scoped_lock lock(row.mutex);
      if (!row.is_ready) {
        row.values = ColumnVector<Scalar>(all_columns_->padded_size());
        all_columns_->values({&number, 1}, 0, row.values.size(), row.values.data(), 0);
        row.is_ready = true;
      }
    }
    return row.values.data();
  }

  const GramSource<Scalar>& source_;
  std::vector<Index> order_;
  double spare_megabytes_;
  std::unique_ptr<GramColumns<Scalar>> all_columns_;
  std::vector<int> positions_;  ///< Of each column within a row.
  mutable std::vector<Row> rows_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const GramSource<float>> rough_;
};

}  // namespace kmlp::detail
