#pragma once
#include <kmlp/core/dataset.hpp>
#include <kmlp/selection/search_types.hpp>
#include <memory>
#include <string>
#include <vector>

#include "rows.hpp"

namespace cli {

struct Learner;
using LearnerPtr = std::shared_ptr<const Learner>;

/// An unfitted model of the type that the command line chose. A fitted one comes as its file's
/// bytes.
struct Learner {
  Learner() = default;
  Learner(const Learner&) = delete;
  Learner& operator=(const Learner&) = delete;
  virtual ~Learner() = default;

  [[nodiscard]] virtual std::string fit(const Rows& rows,
                                        const kmlp::FitControl& control) const = 0;
};

/// One whose parameters can be searched and set.
struct TunableLearner : Learner {
  /// `options.refit` must be off.
  [[nodiscard]] virtual kmlp::SearchReport search(const Rows& rows,
                                                  const kmlp::SearchOptions& options,
                                                  const kmlp::FitControl& control) const = 0;
  [[nodiscard]] virtual std::vector<kmlp::Parameter> parameters() const = 0;
  [[nodiscard]] virtual std::shared_ptr<const TunableLearner> with(
      const kmlp::Parameters& values) const = 0;
};
using TunablePtr = std::shared_ptr<const TunableLearner>;

}  // namespace cli
