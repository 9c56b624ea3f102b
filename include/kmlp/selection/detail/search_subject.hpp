#pragma once
#include <cstdint>
#include <kmlp/detail/model/regularization_path.hpp>
#include <kmlp/detail/util/function_ref.hpp>
#include <kmlp/detail/util/ranks.hpp>
#include <kmlp/extend/search_space.hpp>
#include <string_view>
#include <vector>

namespace kmlp::detail {

/// A model and its data, as a search sees them.
struct SearchSubject {
  Task task;
  bool shares_work;  ///< Whether candidates with one kernel should be fitted as one path.
  std::string_view effort_parameter;      ///< See extend/search_space.hpp.
  std::string_view warm_start_parameter;  ///< Likewise.
  std::vector<Parameter> parameters;
  const MatrixView<double>& targets;
  const SampleWeights& weights;
  FunctionRef<extend::SearchSpace()> default_space;
  /// Fits the model with each of these settings.
  FunctionRef<void(const std::vector<Parameters>&, const RegularizationPath&)> fit_path;
  std::uint64_t fingerprint;  ///< Of the model and the data.
  const Ranks& ranks;
};

}  // namespace kmlp::detail
