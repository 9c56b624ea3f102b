#pragma once
#include <kmlp/core/types.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "settings.hpp"

namespace cli {

struct Learner;

/// A value of --model.
struct ModelKind {
  std::string_view name;
  std::optional<kmlp::Task> task{};  ///< Unset if it does both classification and regression.
  /// `settings` must name the kernel and the scaling.
  std::unique_ptr<Learner> (*make)(const Settings& settings, kmlp::Task task);
  bool takes_sparse_rows = true;
  bool takes_batches = false;
  bool has_probabilities = false;  ///< Without --probabilities.
  /// The defaults. A model without a default kernel takes none.
  std::string_view kernel = "rbf";
  std::string_view scale = "standard";
};

[[nodiscard]] std::span<const ModelKind> all_models();

/// `name` must be in the table.
[[nodiscard]] const ModelKind& model_named(std::string_view name);

}  // namespace cli
