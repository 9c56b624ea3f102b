// As public_names.cpp, for the further methods, formulas, several targets and columns of text.
#include <kmlp/kmlp.hpp>

// NOLINTBEGIN(misc-use-internal-linkage): nothing calls these, and they must not be dropped
namespace api::further {

using namespace kmlp;
using Matrix = RowMatrix<double>;
using Vector = ColumnVector<double>;
using Labels = std::vector<int>;
using Numbers = std::vector<double>;

/// Compiles only if each value converts to `T`.
template <class T>
void are(const std::convertible_to<T> auto&... /*values*/) {}

void classifiers(const Matrix& x, const Vector& one) {
  const KernelFisher<RBF> fisher({.mu = 1, .threads = 0});
  const KernelRidgeClassifier<RBF> ridge({.lambda = 1, .intercept = true, .threads = 0});
  const KernelNeighbors<RBF> neighbors({.neighbors = 1, .threads = 0});
  const KernelQuadraticBayes<RBF> bayes({.noise = 1, .threads = 0});
  const GaussianProcessClassifier<> gp({.tolerance = 1, .max_iterations = 1, .threads = 0});
  are<Labels>(fisher.classes(), ridge.classes(), neighbors.classes(), bayes.classes(),
              gp.classes());
  are<int>(fisher.predict_one(one), ridge.predict_one(one), neighbors.predict_one(one),
           bayes.predict_one(one), gp.predict_one(one), neighbors.neighbors());
  are<Matrix>(fisher.transform(x), fisher.decision_function(x), ridge.decision_function(x),
              neighbors.predict_proba(x), bayes.decision_function(x), gp.decision_function(x),
              gp.predict_proba(x), gp.latent_variances(x));
  are<double>(fisher.mu(), fisher.fisher_ratios()[0], ridge.lambda(), bayes.noise(),
              gp.log_marginal_likelihood());
}

void others(const Matrix& x, const Vector& one) {
  const KernelKMeans<RBF> kmeans(
      {.clusters = 2, .starts = 1, .max_iterations = 1, .seed = 0, .threads = 0});
  const KernelSammon<RBF> sammon(
      {.components = 2, .tolerance = 1, .max_iterations = 1, .threads = 0});
  const SparseGaussianProcess<> gp(
      {.inducing = 1, .noise = 1, .tolerance = 1, .max_iterations = 1, .seed = 0, .threads = 0});
  are<double>(kmeans.inertia(), kmeans.cluster_sizes()[0], sammon.stress(), gp.evidence_bound(),
              gp.noise(), gp.jitter(), gp.predict_one(one), adjusted_rand_index(one, one));
  are<Vector>(sammon.transform_one(one), gp.predict(x), gp.predict_std(x, Noise::included));
  are<Task>(Task::clustering, Task::correlation);
  are<Metric>(Metric::adjusted_rand_index());
}

/// Names that the calls above reach only through braces, or not at all.
void option_types(const Schema& schema) {
  are<int>(KernelFisherOptions{}.threads, KernelRidgeClassifierOptions{}.threads,
           KernelNeighborsOptions{}.threads, KernelQuadraticBayesOptions{}.threads,
           GaussianProcessClassifierOptions{}.threads, KernelKMeansOptions{}.threads,
           KernelSammonOptions{}.threads, SparseGaussianProcessOptions{}.threads,
           ImportanceOptions{}.threads);
  are<DependenceOptions>(DependenceOptions{});
  are<bool>(PartialDependence{}.are_probabilities, schema.positive.has_value());
  are<CsvOptions>(CsvOptions{.encoding = "UTF-8"});
}

void at_run_time(const AnyModel& model, const Matrix& x, const Dataset& data) {
  const KernelFormula formula = KernelFormula::parse("rbf");
  const ModelSummary& summary = model.summary();
  are<std::string>(formula.name(), summary.second_kernel, data.schema.text,
                   data.schema.more_targets[0], data.texts[0], Parameter{}.choices[0]);
  are<bool>(formula.takes_text(), formula.single() != nullptr);
  are<Index>(text_width, text_rows(data.texts).rows());
  are<Matrix>(model.transform_second(x), model.pre_images(x).samples, data.more_targets,
              data.all_targets());
  are<Numbers>(summary.cluster_sizes, summary.correlations);
  are<std::optional<double>>(summary.total_variance);
  are<CsvOptions>(CsvOptions{.more_targets = {"y"}, .text = "t"});
}

}  // namespace api::further
// NOLINTEND(misc-use-internal-linkage)
