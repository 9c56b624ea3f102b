#pragma once
#include <kmlp/core/types.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "settings.hpp"

namespace cli {

struct TunableLearner;

/// What a classifier has by itself. The last three need no `Calibrated` to have probabilities.
enum class Probabilities { none, on_request, uncalibrated, calibrated };

/// Whether there is a score by which to cross-validate, tune and compare the models of a task.
[[nodiscard]] constexpr bool has_score(kmlp::Task task) {
  return task == kmlp::Task::classification || task == kmlp::Task::regression ||
         task == kmlp::Task::novelty_detection;
}

/// A value of --model.
struct ModelKind {
  std::string_view name;
  std::optional<kmlp::Task> task{};  ///< Unset if it does both classification and regression.
  /// `settings` must name the kernel and the scaling.
  std::shared_ptr<const TunableLearner> (*make)(const Settings& settings, kmlp::Task task);
  bool takes_sparse_rows = true;
  bool takes_batches = false;
  Probabilities probabilities = Probabilities::none;
  bool has_class_weights = false;
  /// The defaults. A model without a default kernel takes none.
  std::string_view kernel = "rbf";
  std::string_view scale = "standard";
  bool takes_several_targets = false;
  bool regresses_on_numbers = false;  ///< It classifies only labels of text, unless --task says so.
  bool runs_epochs = false;
  bool is_always_double = false;
};

[[nodiscard]] std::span<const ModelKind> all_models();

/// `name` must be in the table.
[[nodiscard]] const ModelKind& model_named(std::string_view name);

}  // namespace cli
