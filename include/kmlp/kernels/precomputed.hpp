#pragma once
#include <string_view>

namespace kmlp {

/// Stands for kernel values that the user supplies. `fit` then takes the n x n kernel matrix in
/// place of the samples, and prediction takes, for each sample, its n values against the training
/// rows.
struct Precomputed {
  /// Its name in model files and messages.
  static constexpr std::string_view name = "precomputed";
  /// Lists the parameters by name, for files and searches.
  static void parameters(auto& /*self*/, auto&& /*visit*/) {}
};

}  // namespace kmlp
