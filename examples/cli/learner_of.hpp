#pragma once
#include <kmlp/io/model_file.hpp>
#include <kmlp/selection/cross_validate.hpp>
#include <kmlp/selection/tune.hpp>

#include "learner.hpp"

namespace cli {

/// The `Learner` for one type of model. It is compiled for each, so it only passes calls on.
template <kmlp::Model Model>
class LearnerOf final : public Learner {
 public:
  explicit LearnerOf(const auto&... parts) : model_(parts...) {}

  [[nodiscard]] std::string fit(const Rows& rows, const kmlp::FitControl& control) const override {
    Model model = model_;
    if constexpr (requires { model.fit(*rows.batches); }) {
      if (rows.batches) {
        model.fit(*rows.batches, control);
        return kmlp::to_bytes(model);
      }
    }
    with_data(rows, [&](const auto& data) { model.fit(data, control); });
    return kmlp::to_bytes(model);
  }

  [[nodiscard]] kmlp::CrossValidation cross_validate(
      const Rows& rows, const kmlp::CrossValidationOptions& options,
      const kmlp::FitControl& control) const override {
    if constexpr (can_be_scored)
      return with_data(rows, [&](const auto& data) {
        return kmlp::cross_validate(model_, data, options, control);
      });
    return {};
  }

  [[nodiscard]] kmlp::SearchResult<std::string> tune(
      const Rows& rows, const kmlp::SearchOptions& options,
      const kmlp::FitControl& control) const override {
    if constexpr (can_be_scored) {
      const auto result = with_data(
          rows, [&](const auto& data) { return kmlp::tune(model_, data, options, control); });
      return {static_cast<const kmlp::SearchReport&>(result), kmlp::to_bytes(result.best)};
    }
    return {};
  }

 private:
  static constexpr bool can_be_scored = Model::task != kmlp::Task::transformation;

  static auto with_data(const Rows& rows, const auto& action) {
    if constexpr (std::convertible_to<kmlp::SparseRowMatrix<double>, typename Model::Samples>) {
      if (rows.sparse)
        return action(kmlp::SparseDataset{*rows.sparse, rows.table.targets, {}, rows.table.schema});
    }
    return action(rows.table);
  }

  Model model_;
};

}  // namespace cli
