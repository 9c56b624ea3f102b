#pragma once
#include <string>

namespace kmlp {

/// One of the models whose weighted mean another model predicts.
struct EnsembleMember {
  std::string name{};  ///< Of its class, or a phrase for its kind.
  double weight = 0;   ///< The weights of all members sum to 1.
};

}  // namespace kmlp
