#pragma once
#include <kmlp/core/batch_source.hpp>
#include <kmlp/core/feature_view.hpp>
#include <optional>

namespace cli {

/// A data file as the command holds it.
struct Rows {
  /// Without features if they are `sparse`, and only a sample if there are `batches`.
  kmlp::Dataset table{};
  std::optional<kmlp::SparseRowMatrix<double>> sparse{};
  std::optional<kmlp::BatchSource> batches{};
  kmlp::Index count = table.rows();

  [[nodiscard]] kmlp::FeatureView<double> features() const {
    if (sparse) return *sparse;
    return table.features;
  }
  [[nodiscard]] kmlp::Index width() const {
    return sparse ? sparse->cols() : table.features.cols();
  }

  /// Calls `action` with a `Dataset`, or with a `SparseDataset` if the rows are sparse.
  template <bool may_be_sparse = true>
  // NOLINTNEXTLINE(*-nodiscard): the action may return nothing
  auto with_dataset(const auto& action) const {
    if constexpr (may_be_sparse) {
      if (sparse) {
        return action(kmlp::SparseDataset{*sparse, table.targets, table.weights, table.schema,
                                          table.groups, table.more_targets});
      }
    }
    return action(table);
  }
};

}  // namespace cli
