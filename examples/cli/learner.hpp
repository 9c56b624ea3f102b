#pragma once
#include <kmlp/core/dataset.hpp>
#include <kmlp/selection/cross_validate.hpp>
#include <kmlp/selection/search_types.hpp>
#include <memory>
#include <string>

#include "rows.hpp"
#include "settings.hpp"

namespace cli {

/// An unfitted model of the type that the command line chose. A fitted one comes as its file's
/// bytes.
struct Learner {
  Learner() = default;
  Learner(const Learner&) = delete;
  Learner& operator=(const Learner&) = delete;
  virtual ~Learner() = default;

  [[nodiscard]] virtual std::string fit(const Rows& rows,
                                        const kmlp::FitControl& control) const = 0;
  [[nodiscard]] virtual kmlp::CrossValidation cross_validate(
      const Rows& rows, const kmlp::CrossValidationOptions& options,
      const kmlp::FitControl& control) const = 0;
  [[nodiscard]] virtual kmlp::SearchResult<std::string> tune(
      const Rows& rows, const kmlp::SearchOptions& options,
      const kmlp::FitControl& control) const = 0;
};

}  // namespace cli
