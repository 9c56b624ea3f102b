#pragma once
#include <kmlp/io/model_file.hpp>
#include <kmlp/selection/tune.hpp>

#include "learner.hpp"
#include "models.hpp"

namespace cli {

/// The learner for one type of model. It is compiled for each, so it only passes calls on.
template <kmlp::Model Model>
class LearnerOf final : public TunableLearner {
 public:
  [[nodiscard]] static TunablePtr make(const auto&... parts) {
    return TunablePtr(static_cast<const TunableLearner*>(new LearnerOf(Model(parts...))));
  }

  [[nodiscard]] std::string fit(const Rows& rows, const kmlp::FitControl& control) const override {
    Model model = model_;
    if constexpr (requires { model.fit(*rows.batches); }) {
      if (rows.batches) {
        model.fit(*rows.batches, control);
        return kmlp::to_bytes(model);
      }
    }
    rows.with_dataset<takes_sparse_rows>([&](const auto& data) { model.fit(data, control); });
    return kmlp::to_bytes(model);
  }

  [[nodiscard]] kmlp::SearchReport search(const Rows& rows, const kmlp::SearchOptions& options,
                                          const kmlp::FitControl& control) const override {
    if constexpr (has_score(Model::task)) {
      return rows.with_dataset<takes_sparse_rows>([&](const auto& data) {
        const auto result = kmlp::tune(model_, data, options, control);
        return static_cast<const kmlp::SearchReport&>(result);
      });
    }
    return {};
  }

  [[nodiscard]] std::vector<kmlp::Parameter> parameters() const override {
    return kmlp::parameters_of(model_);
  }

  [[nodiscard]] TunablePtr with(const kmlp::Parameters& values) const override {
    return make(kmlp::with_parameters(model_, values));
  }

 private:
  static constexpr bool takes_sparse_rows =
      std::convertible_to<kmlp::SparseRowMatrix<double>, typename Model::Samples>;

  explicit LearnerOf(Model model) : model_(std::move(model)) {}

  Model model_;
};

}  // namespace cli
