#pragma once
#include <kmlp/detail/gram/source.hpp>
#include <kmlp/detail/util/random.hpp>
#include <memory>
#include <mutex>
#include <vector>

namespace kmlp::detail {

/// A whole kernel matrix that many fits and threads share. Each row is computed once, when it is
/// first needed.
template <class Scalar>
class StoredGram final : public GramSource<Scalar> {
 public:
  explicit StoredGram(const GramSource<Scalar>& source)
      : source_(source),
        all_columns_(source.columns(first_indices(source.size()))),
        rows_(static_cast<std::size_t>(source.size())) {}

  [[nodiscard]] static bool fits(Index size, double megabytes) {
    return static_cast<double>(size) * static_cast<double>(size) * sizeof(Scalar) <=
           megabytes * 0x1p20;
  }

  [[nodiscard]] Index size() const override { return source_.size(); }
  [[nodiscard]] Scalar diagonal(Index row) const override { return source_.diagonal(row); }
  [[nodiscard]] bool is_cheap() const override { return true; }
  [[nodiscard]] std::unique_ptr<GramColumns<Scalar>> columns(Rows chosen) const override {
    return std::make_unique<GatheredColumns<Scalar, StoredGram>>(*this, chosen);
  }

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

 private:
  struct Row {
    std::mutex mutex;
    std::atomic<bool> is_ready = false;
    ColumnVector<Scalar> values;
  };

  const GramSource<Scalar>& source_;
  std::unique_ptr<GramColumns<Scalar>> all_columns_;
  mutable std::vector<Row> rows_;
};

}  // namespace kmlp::detail
