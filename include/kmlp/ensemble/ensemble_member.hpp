#pragma once
#include <string>

namespace kmlp {

/// One of the models whose weighted mean another model predicts.
struct EnsembleMember {
  std::string name{};
  double weight = 0;  ///< The weights of all members sum to 1.
};

}  // namespace kmlp
