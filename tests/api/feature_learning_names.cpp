// As public_names.cpp, for the models that learn their own features, and the parts around them.
#include <kmlp/kmlp.hpp>

// NOLINTBEGIN(misc-use-internal-linkage): nothing calls these, and they must not be dropped
namespace api::feature_learning {

using namespace kmlp;
using Matrix = RowMatrix<double>;
using Vector = ColumnVector<double>;
using Shares = std::vector<double>;

/// Compiles only if each value converts to `T`.
template <class T>
void are(const std::convertible_to<T> auto&... /*values*/) {}

void input_maps(const Vector& x) {
  are<AnyKernel>(LaplacianL1{.gamma = 1});
  are<KernelMLPOptions>(
      KernelMLPOptions::accurate(),
      KernelMLPOptions{
          .threads = 0, .curve_pieces = 1, .linear_map = true, .map_rank = 1, .linear_path = true});
  const KernelMLP<AnyKernel, AnyKernel> net;
  const KernelMLPClassifier<AnyKernel, AnyKernel> classifier;
  are<InputMap>(net.input_map(), classifier.input_map(),
                InputMap{.curves = {FeatureCurve{.knots = {}, .values = {}}},
                         .origin = {},
                         .matrix = {},
                         .linear_path = {}});
  are<Matrix>(net.input_gradient(x), classifier.input_gradient(x), AnyModel().input_gradient(x));
}

void scalers(const Matrix& x, const BatchSource& source) {
  [&](auto... each) {
    (each.fit(x), ...);
    (each.fit(source), ...);
    are<Matrix>(each.transform(x)..., each.inverse_transform(x)...);
    are<Index>(each.feature_count()..., each.is_fitted()...);
    are<AnyScaler>(each...);
  }(RobustScaler(RobustScalerOptions{.limit = 3}), RankScaler(RankScalerOptions{.quantiles = 9}));
}

void feature_machines(const Dataset& data, const Matrix& x, const Vector& y) {
  are<MetricShape>(MetricShape::diagonal, MetricShape::full);
  const RecursiveFeatureMachineOptions options{.metric_shape = {},
                                               .rounds = 1,
                                               .lambda = 1,
                                               .metric_rows = 2,
                                               .local_rows = 10,
                                               .seed = 0,
                                               .threads = 0};
  RecursiveFeatureMachine<AnyKernel> regressor(options);
  RecursiveFeatureMachineClassifier<AnyKernel> classifier(Laplacian{}, options);
  [&](auto&... each) {
    are<FitReport>(each.fit(data)..., each.fit(x, y)...);
    are<Matrix>(each.metric()..., each.input_gradient(y)...);
    are<MetricShape>(each.metric_shape()...);
    are<Shares>(each.feature_importances()...);
    are<double>(each.lambda()..., each.predict_one(y)...);
    are<AnyKernel>(each.kernel()...);
  }(regressor, classifier);
  are<Matrix>(regressor.predict(x), classifier.predict_proba(x),
              classifier.decision_function(data));
}

void ensembles(const Dataset& data, const Matrix& x, const Vector& y) {
  are<EnsembleMethod>(EnsembleMethod::stack, EnsembleMethod::average);
  Ensemble ensemble(
      EnsembleOptions{.method = EnsembleMethod::stack, .folds = 2, .seed = 0, .threads = 0},
      KernelRidge<AnyKernel>(), KernelRidge<AnyKernel>());
  AutoRegressor regressor(AutoOptions{.networks = 1, .seed = 0, .threads = 0});
  AutoModel<Task::classification> classifier = AutoClassifier();
  [&](auto&... each) {
    are<FitReport>(each.fit(data)..., each.fit(x, y)...);
    are<Matrix>(each.input_gradient(y)...);
    are<double>(each.predict_one(y)...);
    are<Index>(each.feature_count()...);
  }(ensemble, regressor, classifier);
  are<Matrix>(ensemble.predict(x), regressor.predict(data), classifier.predict_proba(x),
              classifier.decision_function(x));
  are<KernelRidge<AnyKernel>>(std::get<0>(ensemble.members()));
  are<Shares>(ensemble.weights(), regressor.feature_importances(),
              ModelSummary().feature_importances);
  are<EnsembleMember>(regressor.members()[0], ModelSummary().members[0],
                      EnsembleMember{.name = "", .weight = 1});
}

}  // namespace api::feature_learning
// NOLINTEND(misc-use-internal-linkage)
