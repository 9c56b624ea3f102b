#pragma once
#include <kmlp/core/dataset.hpp>
#include <kmlp/detail/model/state.hpp>
#include <kmlp/io/model_summary.hpp>
#include <string>
#include <tuple>

/// From a fitted model of any type to its `ModelSummary`.
namespace kmlp::detail {

/// The name of a model, scaler or kernel. A `Scaled` or `PerFeature` kernel goes by the name of the
/// kernel within.
template <class T>
[[nodiscard]] std::string name_of([[maybe_unused]] const T& object) {
  if constexpr (requires {
                  requires std::tuple_size<typename T::Parts>::value == 1;
                  object.kernel;
                }) {
    return name_of(object.kernel);
  } else if constexpr (HasName<T>) {
    return std::string(T::name);
  } else if constexpr (requires { object.name(); }) {
    return std::string(object.name());
  } else {
    return "unnamed";
  }
}

/// Fills `summary`. For a pipeline or a wrapper it describes the model within first, and then adds
/// what the outer one knows.
template <class M>
void summarize(const M& model, ModelSummary& summary) {
  if constexpr (requires { summary = model.summary(); }) {
    // An `AnyModel` has its summary already.
    summary = model.summary();
  } else if constexpr (requires { model.transformer(); }) {
    // A `Pipeline`.
    summarize(model.model(), summary);
    summary.steps.insert(summary.steps.begin(), name_of(model.transformer()));
    if constexpr (requires { model.transformer().columns()[0].unit; }) {
      // Scalers in a row divide a feature by the product of their units.
      const auto& columns = model.transformer().columns();
      summary.feature_units.resize(columns.size(), 1);
      for (std::size_t i = 0; i < columns.size(); ++i) summary.feature_units[i] *= columns[i].unit;
    } else {
      // This step is no scaler, so the units of later steps are not those of the user's features.
      summary.feature_units.clear();
    }
    if constexpr (requires { model.transformer().takes_any_width(); })
      summary.takes_any_width = model.transformer().takes_any_width();
    if constexpr (requires { model.log_shift(); }) {
      if (model.log_shift()) summary.log_shift = model.log_shift();
    }
  } else if constexpr (requires { typename M::Wrapped; }) {
    // A wrapper, such as `Conformal`, `Calibrated` or `Tuned`.
    summarize(model.model(), summary);
    if constexpr (requires { model.level(); }) summary.interval_level = model.level();
    if constexpr (requires { model.positive_class(); }) {
      summary.is_calibrated = true;
      summary.threshold = model.threshold();
      summary.positive_class = model.positive_class();
    }
  } else {
    // The innermost model.
    summary.name = name_of(model);
    summary.task = M::task;
    summary.scalar =
        requires { requires std::same_as<typename M::Scalar, float>; } ? "float" : "double";
    summary.parameters = parameters_of(model);
    if constexpr (requires { model.kernel(); }) summary.kernel = name_of(model.kernel());
    if constexpr (requires { model.hidden_kernel(); })
      summary.hidden_kernel = name_of(model.hidden_kernel());
    if constexpr (requires { model.support_rows(); })
      summary.support_vectors = std::ssize(model.support_rows());
    if constexpr (requires { model.takes_any_width(); })
      summary.takes_any_width = model.takes_any_width();
    if constexpr (requires { model.pairs(); }) summary.pairs = model.pairs();
    if constexpr (requires { model.loss_curve(); }) summary.loss_curve = model.loss_curve();
    if constexpr (requires { summary.validation_curve = model.validation_curve(); })
      summary.validation_curve = model.validation_curve();
    if constexpr (requires { copy_of(model.feature_scales()); }) {
      const RowMatrix<double> scales = copy_of(model.feature_scales());
      summary.feature_scales.assign(scales.data(), scales.data() + scales.size());
    }
    if constexpr (requires { model.eigenvalues(); }) summary.eigenvalues = model.eigenvalues();
    if constexpr (requires { summary.total_variance = model.total_variance(); })
      summary.total_variance = model.total_variance();
    if constexpr (requires { summary.correlations = model.correlations(); })
      summary.correlations = model.correlations();
    if constexpr (requires { summary.cluster_sizes = model.cluster_sizes(); })
      summary.cluster_sizes = model.cluster_sizes();
    if constexpr (requires { model.second_kernel(); })
      summary.second_kernel = name_of(model.second_kernel());
    if constexpr (requires { model.jitter(); }) summary.jitter = model.jitter();
    if constexpr (requires { summary.feature_importances = model.feature_importances(); })
      summary.feature_importances = model.feature_importances();
    if constexpr (requires { summary.members = model.members(); }) {
      summary.members = model.members();
    } else if constexpr (requires { std::get<0>(model.members()), model.weights()[0]; }) {
      // An `Ensemble` holds its members in a tuple, since their types differ.
      const auto add = [&](const auto& member) {
        ModelSummary own;
        summarize(member, own);
        summary.members.push_back({own.name, model.weights()[summary.members.size()]});
      };
      std::apply([&](const auto&... members) { (add(members), ...); }, model.members());
    }
  }
  // The outermost model writes this last, because a transformer may change the number of columns.
  if constexpr (requires { model.feature_count(); }) summary.features = model.feature_count();
}

}  // namespace kmlp::detail
