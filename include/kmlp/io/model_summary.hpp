#pragma once
#include <kmlp/core/parameters.hpp>
#include <kmlp/core/types.hpp>
#include <kmlp/ensemble/ensemble_member.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace kmlp {

/// What an `AnyModel` holds. For a pipeline, all that is not about its input describes its last
/// step.
struct ModelSummary {
  std::string name{};                      ///< Of the class, as in "SVC".
  Task task = Task::regression;            ///< What it has learned.
  std::string scalar{};                    ///< "float" or "double".
  std::vector<std::string> steps{};        ///< The transformers before the model.
  Index features = 0;                      ///< The number of columns that it takes.
  bool takes_any_width = false;            ///< True of a model from LIBSVM.
  std::string kernel{};                    ///< The kernel's name, or its formula.
  std::string hidden_kernel{};             ///< Empty but for a network.
  std::vector<Parameter> parameters{};     ///< The settings, with the values that the fit used.
  std::optional<Index> support_vectors{};  ///< The number of rows that an expansion keeps.
  /// The labels that each column of `decision_function` is for and against, in a model of pairs.
  std::vector<std::pair<int, int>> pairs{};
  std::vector<double> loss_curve{};   ///< Of a network: the mean loss of each epoch.
  std::vector<double> eigenvalues{};  ///< Of a kernel PCA.
  std::optional<double> jitter{};  ///< Set for a Gaussian process, which alone has `predict_std`.
  /// For each feature, what the scalers before the model divide it by. Empty if there are none.
  std::vector<double> feature_units{};
  std::vector<EnsembleMember> members{};      ///< Of an ensemble or an `AutoModel`.
  std::vector<double> feature_importances{};  ///< Of a recursive feature machine or an `AutoModel`.
  std::vector<double> validation_curve{};     ///< Of a network that held rows out.
  std::vector<double> feature_scales{};    ///< A network's learned factor on each scaled feature.
  std::optional<double> log_shift{};       ///< Set if the model learned ln(y + log_shift).
  std::optional<double> interval_level{};  ///< Set if it is a `Conformal`.
  bool is_calibrated = false;              ///< Whether it is a `Calibrated`, which may have
  std::optional<double> threshold{};       ///< a threshold
  std::optional<int> positive_class{};     ///< for this class.
  std::optional<double> total_variance{};  ///< Of a kernel PCA: the sum of all its eigenvalues.
  std::vector<double> cluster_sizes{};     ///< Of a k-means.
  std::vector<double> correlations{};      ///< Of a CCA, which also has
  std::string second_kernel{};             ///< this kernel.
};

}  // namespace kmlp
