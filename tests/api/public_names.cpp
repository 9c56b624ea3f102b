// Every public name, used as a program may use it. This must compile against every later release,
// so lines are added here and never changed. Options are given in full, which pins their order.
#include <kmlp/kmlp.hpp>

// NOLINTBEGIN(misc-use-internal-linkage): nothing calls these, and they must not be dropped
namespace api {

using namespace kmlp;
using Matrix = RowMatrix<double>;
using Vector = ColumnVector<double>;
using Labels = ColumnVector<int>;
using Path = std::filesystem::path;
using K = AnyKernel;

/// Compiles only if each value converts to `T`.
template <class T>
void are(const std::convertible_to<T> auto&... /*values*/) {}

static_assert(RealScalar<float> && Model<SVR<K>> && Regressor<SVR<K>> && Classifier<SVC<K>> &&
              Transformer<StandardScaler>);
static_assert(KernelPolicy<RBF> && KernelPolicy<Spectrum, std::string> &&
              DifferentiableKernel<RBF, float> && DotProductKernel<Linear> && DistanceKernel<RBF> &&
              NamedKernel<RBF> && AdaptiveKernel<RBF>);

void enums_and_errors(const Error& error) {
  are<Task>(Task::classification, Task::regression, Task::novelty_detection, Task::transformation);
  are<FitStatus>(FitStatus::converged, FitStatus::iteration_limit, FitStatus::precision_limit,
                 FitStatus::time_limit, FitStatus::cancelled);
  are<Activation>(Activation::logistic, Activation::tanh, Activation::identity, Activation::relu,
                  Activation::softmax);
  are<Initialization>(Initialization::from_data, Initialization::unit_length);
  are<Widths>(Widths::per_unit, Widths::per_unit_and_feature, Widths::per_layer, Widths::fixed);
  are<Schedule>(Schedule::falling, Schedule::constant);
  are<PatternOrder>(PatternOrder::shuffled, PatternOrder::given);
  are<ClassWeighting>(ClassWeighting::given, ClassWeighting::balanced);
  are<Noise>(Noise::excluded, Noise::included);
  are<Learn>(Learn::unset, Learn::all);
  are<CCARegularization>(CCARegularization::ridge, CCARegularization::squared);
  are<LandmarkFeatures>(LandmarkFeatures::whitened, LandmarkFeatures::raw);
  are<TargetScaling>(TargetScaling::none, TargetScaling::standard);
  are<Missing>(Missing::error, Missing::drop, Missing::fill);
  are<DataFormat>(DataFormat::csv, DataFormat::libsvm);
  are<Goal>(Goal::maximize, Goal::minimize);
  are<Spacing>(Spacing::logarithmic, Spacing::linear);
  are<SearchMethod>(SearchMethod::automatic, SearchMethod::grid, SearchMethod::random,
                    SearchMethod::evolutionary, SearchMethod::halving);
  are<CandidateStatus>(CandidateStatus::scored, CandidateStatus::failed,
                       CandidateStatus::unfinished);
  are<std::runtime_error>(error, InvalidParameter(""), InvalidData(""), NotFitted(""),
                          NumericalError(""), FileError(""), OutOfMemory(""), Interrupted(""));
  require_finite("a", 1);
  require_positive("a", 1);
  require_at_least("a", 1, 0);
}

void kernels(const Vector& x) {
  are<K>(Linear{}, Polynomial{.degree = 2, .gamma = 1, .coef0 = 1}, RBF{.gamma = 1},
         RBF::from_sigma(1), Tanh{.gamma = 1, .coef0 = 0}, Logistic{.gamma = 1, .coef0 = 0},
         Laplacian{.gamma = 1}, Matern32{.length = 1}, Matern52{.length = 1},
         RationalQuadratic{.length = 1, .alpha = 1}, Periodic{.length = 1, .period = 1},
         K::named("rbf"));
  K any;
  any.adapt(DataScale{.variance = 1, .dot_product = 1, .deviations = {1}});
  any.validate();
  are<double>(any.value(x, x), any.get_if<RBF>()->gamma,
              any.visit([&](const auto& held) { return held.value(x, x); }),
              Spectrum{.word_size = 3}.value("a", "b"),
              WeightedDegree{.degree = 3}.value("a", "b"));
  are<Vector>(any.weight_gradient(x, x));
  are<std::string_view>(any.name(), RBF::name, Precomputed::name);
  const Sum<Scaled<RBF>, Linear> sum = 2.0 * RBF{} + Linear{};
  const Product<RBF, Linear> product = RBF{} * Linear{};
  const Normalized<Linear> cosine = normalized(Linear{});
  const PerFeature<RBF> lengths{.kernel = {}, .lengths = {1}};
  const FromData<RBF> chosen = from_data(RBF{});
  are<double>(std::get<0>(sum.parts).factor, std::get<0>(sum.parts).kernel.gamma,
              product.value(x, x), cosine.kernel.value(x, x), lengths.value(x, x),
              chosen.kernel.gamma,
              make_kernel<int>([](int a, int b) { return a * b; }).value(1, 2));
  const KernelCheck check = check_kernel(
      RBF{},
      KernelCheckOptions{.features = 1, .trials = 1, .radius = 1, .tolerance = 1, .seed = 0});
  are<bool>(check.passed(), check.problems.empty(), check.message().empty());
}

void data_and_views(const Matrix& x, const Vector& y, const SparseRowMatrix<double>& sparse) {
  const MatrixView<double> matrix(x);
  const VectorView<double> vector(y);
  const FeatureView<double> features(sparse);
  const std::vector<std::string> words;
  are<Index>(matrix.rows(), matrix.cols(), matrix.size(), features.rows(), features.cols(),
             SampleView<std::string>(words).rows());
  are<double>(matrix(0, 0), *matrix.data(), *matrix.row_data(0), matrix.matrix().sum(), vector[0],
              vector.vector().sum());
  const SampleWeights weights{1, 2};
  are<double>(weights[0], weights.total(2), weights.empty(), features.is_sparse());
  const Column column{.name = "a", .categories = {}, .filler = 0};
  const Schema schema{.columns = {column},
                      .target = "y",
                      .labels = {},
                      .spellings = {},
                      .file_columns = {},
                      .first_index = 1};
  const Dataset data{.features = x, .targets = y, .weights = weights, .schema = schema};
  const std::vector<Index> rows;
  are<Index>(column.width(), schema.width(), data.rows());
  are<std::string>(schema.label_text(0));
  are<Task>(guess_task(data));
  const BatchSource source([&](const BatchSource::Visit& visit) { visit(data); }, schema);
  source.for_each([](const Dataset&) {});
  are<Dataset>(subset(data, rows), conform(data, source.schema()), sample_rows(source, 1, 0));
  are<BasicDataset<SparseRowMatrix<double>>>(subset(SparseDataset{sparse, y}, rows));
}

void data_files(const Path& path, std::iostream& stream, const Dataset& data) {
  const CsvOptions csv{.target = "y",
                       .weights = "w",
                       .ignore = {},
                       .categorical = {},
                       .task = {},
                       .missing = {},
                       .delimiter = ',',
                       .decimal = '.',
                       .header = true,
                       .skip_lines = 0,
                       .schema = {},
                       .notice = [](const std::string&) {}};
  const LibsvmOptions libsvm{.features = 1, .first_index = 1};
  const DataFile file(path);
  are<Dataset>(read_csv(path, csv), read_csv(stream, csv), read_libsvm(path, libsvm),
               read_libsvm(stream, libsvm), file.read_csv(csv), file.read_libsvm(libsvm));
  are<SparseDataset>(read_sparse_libsvm(path, libsvm), read_sparse_libsvm(stream, libsvm),
                     file.read_sparse_libsvm(libsvm));
  are<BatchSource>(csv_batches(path, csv, BatchOptions{.megabytes = 1}),
                   libsvm_batches(path, libsvm, {}));
  are<DataFormat>(DataFile(stream, file.name()).format());
  write_libsvm(data, path);
  write_libsvm(data, stream);
  replace_file(path, csv_field("text"));
}

/// What every model has.
template <Model M>
void model(M& m, const Dataset& data) {
  const FitControl control{
      .sample_weights = {},
      .progress =
          [](const Progress& p) { are<double>(p.iterations, p.objective, p.fraction, p.seconds); },
      .stop_token = {},
      .time_limit = std::chrono::seconds(1)};
  const FitReport report = m.fit(data, control);
  if constexpr (Classifier<M> || Regressor<M>) m.fit(data.features, data.targets, control);
  are<double>(report.iterations, report.objective, report.seconds, report.converged(),
              m.is_fitted(), m.feature_count(), m.predict(data)(0, 0),
              m.predict(data.features)(0, 0));
  are<std::string_view>(describe(m.report().status), M::name);
  are<Schema>(m.schema());
  are<typename M::Options>(m.options());
  static_cast<void>(m.predict_one(data.features.row(0)));
  if constexpr (Classifier<M>) {
    are<std::vector<int>>(m.classes());
    are<Labels>(m.predict(data));
    are<int>(m.predict_one(data.features.row(0)));
    are<Matrix>(m.decision_function(data.features), m.decision_function(data));
  }
}

template <class M>
void dual_model(M& m, const Dataset& data) {
  model(m, data);
  m.fit(SparseDataset{});
  are<K>(m.kernel());
  are<Matrix>(m.support_vectors(), m.linear_weights());
  are<SparseRowMatrix<double>>(m.sparse_support_vectors());
  are<std::vector<Index>>(m.support_rows());
  are<bool>(m.takes_any_width());
}

void machines(const Dataset& data, const Matrix& x, const Vector& y) {
  SVC<K> svc(SVCOptions{.c = 1,
                        .class_weights = {{1, 2}},
                        .class_weighting = {},
                        .probabilities = true,
                        .tolerance = 1,
                        .cache_mb = 1,
                        .shrinking = true,
                        .max_iterations = 1,
                        .seed = 0,
                        .threads = 0});
  NuSVC<K> nu_svc(NuSVCOptions{.nu = 1,
                               .class_weights = {},
                               .class_weighting = {},
                               .probabilities = true,
                               .tolerance = 1,
                               .cache_mb = 1,
                               .shrinking = true,
                               .max_iterations = 1,
                               .seed = 0,
                               .threads = 0});
  SVR<K> svr(SVROptions{.c = 1,
                        .epsilon = 1,
                        .tolerance = 1,
                        .cache_mb = 1,
                        .shrinking = true,
                        .max_iterations = 1,
                        .threads = 0});
  NuSVR<K> nu_svr(NuSVROptions{.c = 1,
                               .nu = 1,
                               .tolerance = 1,
                               .cache_mb = 1,
                               .shrinking = true,
                               .max_iterations = 1,
                               .threads = 0});
  OneClassSVM<K> region(OneClassSVMOptions{.nu = 1,
                                           .tolerance = 1,
                                           .cache_mb = 1,
                                           .shrinking = true,
                                           .max_iterations = 1,
                                           .threads = 0});
  [&](auto&... each) { (dual_model(each, data), ...); }(svc, nu_svc, svr, nu_svr, region);
  are<FitReport>(svc.fit_from(svc, x, y), svr.fit_from(svr, x, y), region.fit_from(region, x),
                 region.fit(x), svc.pair_reports()[0]);
  are<Matrix>(svc.predict_proba(x), svc.predict_proba(data), svc.coefficients(),
              region.decision_function(x), region.predict_proba(x));
  are<Vector>(svc.intercepts(), svr.coefficients(), region.coefficients(), svr.predict(x));
  are<double>(svc.intercept(), svr.intercept(), region.intercept(), svr.c(), nu_svr.epsilon(),
              *svr.laplace_scale(), svc.pairs()[0].first, svc.has_probabilities(),
              region.has_probabilities(), svr.predict_one(y));
}

void regressors(const Dataset& data, const BatchSource& source, const Matrix& x, const Vector& y,
                std::span<double> outputs) {
  KernelRidge<K> ridge(
      KernelRidgeOptions{.lambda = 1, .intercept = true, .leave_one_out = true, .threads = 0});
  RBFNetwork<K> network(
      RBFNetworkOptions{.centres = 1, .rows = {}, .lambda = 1, .seed = 0, .threads = 0});
  NystroemRidge<K> large(NystroemRidgeOptions{.centres = 1,
                                              .lambda = 1,
                                              .intercept = true,
                                              .tolerance = 1,
                                              .max_iterations = 1,
                                              .seed = 0,
                                              .threads = 0});
  NystroemRidgeClassifier<K> classifier;
  [&](auto&... each) {
    (dual_model(each, data), ...);
    are<double>(each.lambda()..., each.intercept()..., each.intercepts()[0]...,
                each.coefficients()(0, 0)...);
  }(ridge, network, large, classifier);
  ridge.predict_one(y, outputs);
  are<Matrix>(ridge.leave_one_out_residuals(), ridge.predict(x));
  are<FitReport>(large.fit(source), classifier.fit(source), ridge.fit(x, x));

  GaussianProcess<K> gp(GaussianProcessOptions{.noise = 1,
                                               .learn = {},
                                               .fixed = {},
                                               .restarts = 0,
                                               .tolerance = 1,
                                               .max_iterations = 1,
                                               .seed = 0,
                                               .threads = 0});
  model(gp, data);
  gp.add_points(x, y, {});
  are<Vector>(gp.predict(x), gp.predict_std(x, Noise::included), gp.predict_std(data));
  are<Matrix>(gp.predict_covariance(x), gp.sample(x, 1, 0));
  are<double>(gp.log_marginal_likelihood(), gp.log_likelihood_gradient().at("noise"), gp.noise(),
              gp.jitter(), gp.kernel().value(y, y), ridge.predict_one(y));
}

void networks(const Dataset& data, const BatchSource& source, const Matrix& x, const Vector& y,
              std::span<double> outputs) {
  KernelMLP<K, K> net(KernelMLPOptions{.hidden_units = 1,
                                       .epochs = 1,
                                       .learning_rate = 1,
                                       .tolerance = 0,
                                       .hidden_activation = {},
                                       .output_activation = {},
                                       .initialization = {},
                                       .widths = {},
                                       .schedule = {},
                                       .weight_decay = 0,
                                       .batch_size = 1,
                                       .validation_fraction = 0,
                                       .patience = 1,
                                       .class_weights = {},
                                       .class_weighting = {},
                                       .order = {},
                                       .seed = 0,
                                       .threads = 0});
  KernelMLPClassifier<K, K> classifier(RBF{}, Linear{}, KernelMLPOptions::paper());
  classifier.declare_classes({1, 2});
  [&](auto&... each) {
    (model(each, data), ...);
    (each.set_weights(each.hidden_weights(), each.output_weights()), ...);
    are<FitReport>(each.partial_fit(x, y)..., each.partial_fit(data)..., each.fit(source)...);
    are<K>(each.kernel()..., each.hidden_kernel()...);
    are<Vector>(each.distance_scales()..., each.feature_scales()...);
    are<Matrix>(each.output_gains()...);
    are<Activation>(each.hidden_activation()..., each.output_activation()...);
    are<std::vector<double>>(each.loss_curve()..., each.validation_curve()...);
  }(net, classifier);
  are<double>(net.train_pattern(y, y), net.train_pattern(y, 1), classifier.train_pattern(y, 1),
              classifier.has_probabilities(), net.patterns_seen());
  net.predict_one(y, outputs);

  KernelAdaline<K> adaline(SingleLayerOptions{
      .epochs = 1, .learning_rate = 1, .tolerance = 0, .order = {}, .seed = 0, .threads = 0});
  KernelPerceptron<K> perceptron;
  model(adaline, data);
  model(perceptron, data);
  are<Matrix>(net.predict(x), classifier.predict_proba(x), adaline.weights(),
              perceptron.output_gains());
  are<double>(adaline.loss_curve()[0], adaline.kernel().value(y, y));
}

void transformers(const Dataset& data, const BatchSource& source, const Matrix& x,
                  const Vector& y) {
  KernelPCA<K> pca(KernelPCAOptions{.components = 1, .threads = 0});
  Nystroem<K> landmarks(
      NystroemOptions{.centres = 1, .rows = {}, .features = {}, .seed = 0, .threads = 0});
  KernelCCA<K> cca(
      KernelCCAOptions{.components = 1, .kappa = 1, .regularization = {}, .threads = 0});
  dual_model(pca, data);
  dual_model(landmarks, data);
  are<FitReport>(pca.fit(x), cca.fit(x, x), cca.report());
  const PreImages<double> found = pca.pre_images(x);
  are<Matrix>(pca.transform(x), pca.transform(data), cca.transform(x), cca.transform_second(x),
              found.samples);
  are<Vector>(pca.transform_one(y), found.distances);
  are<std::vector<double>>(pca.eigenvalues(), pca.dropped_eigenvalues(), cca.correlations());
  are<double>(pca.total_variance(), found.statuses.size(), cca.kernel().value(y, y),
              cca.second_kernel().value(y, y), cca.options().kappa);

  StandardScaler standard;
  MinMaxScaler boxed(MinMaxScalerOptions{.lower = 0, .upper = 1});
  AnyScaler any(boxed);
  [&](auto&... each) {
    (each.fit(x), ...);
    (each.fit(source), ...);
    are<Matrix>(each.transform(x)..., each.inverse_transform(x)...);
    are<ColumnScale>(each.columns()[0]...);
    are<Index>(each.feature_count()..., each.is_fitted()..., each.takes_any_width()...);
  }(standard, boxed, any);
  const ColumnScale scale{.origin = 0, .unit = 1, .base = 0};
  are<double>(scale.apply(1), scale.undo(1), boxed.options().lower, any.name().size());
}

void pipelines(const Dataset& data, const BatchSource& source, const Matrix& x, const Vector& y,
               std::span<double> outputs) {
  Pipeline classifier(MinMaxScaler{}, KernelMLPClassifier<K, K>{},
                      PipelineOptions{.target_scaling = {}});
  auto net = standardized(KernelMLP<K, K>{});
  auto gp = standardized(GaussianProcess<K>{});
  model(classifier, data);
  model(gp, data);
  classifier.declare_classes({1, 2});
  gp.add_points(x, y);
  net.predict_one(y, outputs);
  are<FitReport>(net.fit(source), net.partial_fit(x, y), classifier.partial_fit(data),
                 gp.model().report());
  are<double>(net.train_pattern(y, y), classifier.train_pattern(y, 1),
              classifier.has_probabilities());
  are<double>(net.train_pattern(y, 1), net.kernel().value(y, y),
              classifier.predict_proba(data)(0, 0), gp.predict_std(data)[0]);
  are<StandardScaler>(gp.transformer(), gp.target_scaler());
  are<Matrix>(classifier.predict_proba(x), gp.predict_std(x), gp.predict_covariance(x),
              gp.sample(x), standardized(KernelPCA<K>{}).transform(x));
}

void selection(const Dataset& data, const Matrix& x, const Vector& y) {
  const SVR<K> svr;
  const std::vector<Fold> folds{{.train = {0}, .test = {1}}};
  are<std::vector<Fold>>(plain_folds(2, 2, 0), stratified_folds(y, 2, 0), grouped_folds(y, 2, 0),
                         forward_folds(2, 1, 0));
  const Metric metric{.name = "mine", .goal = {}, .score = mae};
  are<Metric>(Metric::accuracy(), Metric::r2(), Metric::rmse(), Metric::mae());
  const ConfusionMatrix confusion = confusion_matrix(y, y);
  are<double>(accuracy(y, y, {}), r2(y, y, {}), rmse(y, y, {}), mae(y, y, {}), confusion.classes[0],
              confusion.counts(0, 0));
  const CrossValidation cv =
      cross_validate(svr, data,
                     CrossValidationOptions{
                         .folds = 2, .seed = 0, .metric = metric, .splits = folds, .threads = 0},
                     {});
  are<double>(cv.scores[0], cv.mean, cv.deviation, cv.reports[0].seconds, cv.predictions(0, 0),
              cv.predict_seconds, cross_validate(svr, x, y).mean, tune(svr, x, y).seconds);

  const SearchOptions options{
      .method = {},
      .grid = {Choices{.parameter = "c", .values = {1}}},
      .ranges = {Range{.parameter = "gamma", .low = 1, .high = 2, .spacing = {}}},
      .fixed = {},
      .trials = 1,
      .folds = 2,
      .seed = 0,
      .metric = metric,
      .splits = folds,
      .refit = true,
      .cache_mb = 1,
      .checkpoint = "file",
      .threads = 0};
  const SearchResult<SVR<K>> result = tune(svr, data, options, {});
  const SearchReport& report = result;
  const Candidate& best = report.candidates[report.winner];
  const Parameter parameter = parameters_of(result.best)[0];
  are<SVR<K>>(with_parameters(svr, Parameters{{"c", 1}}));
  are<Parameters>(best.parameters, report.best_parameters());
  are<double>(best.mean, best.deviation, best.scores[0], best.effort, report.best_score(),
              *parameter.value, parameter.is_chosen, parameter.is_integer);
  are<std::string>(best.error, report.at_edge[0], report.metric, parameter.path);
  are<FitStatus>(best.fit_status, report.status);
  are<CandidateStatus>(best.status);
}

void model_files(const Path& path, std::iostream& stream, const SVR<K>& svr, const Dataset& data) {
  save(svr, path);
  save(svr, stream);
  export_libsvm(svr, path, path);
  export_libsvm(svr, stream);
  write_libsvm_range(read_libsvm_range(path), path);
  const LoadOptions options{.threads = 1};
  are<bool>(options.vote);
  are<SVR<K>>(load<SVR<K>>(path, options), load<SVR<K>>(stream, options),
              from_bytes<SVR<K>>(to_bytes(svr), options), import_libsvm<SVR<K>>(path, options),
              import_libsvm<SVR<K>>(stream, options));
  are<AnyModel>(svr, load<AnyModel>(path), import_libsvm(path, path, options));

  const AnyModel any = svr;
  const Matrix& x = data.features;
  are<Matrix>(any.decision_function(data), any.predict_proba(data), any.predict_std(data),
              any.predict(x), any.predict(data), any.decision_function(x), any.predict_proba(x),
              any.predict_std(x, Noise::included));
  are<double>(any.predict_one(x.row(0)), any.is_fitted(), any.feature_count(), any.classes()[0],
              any.has_probabilities(), any.report().objective, any.schema().width());
  const ModelSummary& summary = any.summary();
  are<Task>(any.task(), summary.task, SVR<K>::task);
  are<std::string>(summary.name, summary.scalar, summary.steps[0], summary.kernel,
                   summary.hidden_kernel, summary.parameters[0].path);
  are<double>(summary.features, summary.takes_any_width, *summary.support_vectors,
              summary.pairs[0].first, summary.loss_curve[0], summary.eigenvalues[0],
              *summary.jitter);
}

bool stopping(StopSource& source) {
  const FitControl control{.stop_token = source.get_token()};
  const StopToken& token = control.stop_token;
  return source.request_stop() && source.stop_requested() && token.stop_possible() &&
         token.stop_requested();
}

void writing_a_model(const extend::TrainingSet& data, const extend::ProblemScale& scale,
                     const extend::ModelBase<SVR<K>>& model,
                     const extend::KernelSetting<K>& /*setting*/,
                     const extend::SearchSpace& /*space*/) {
  const extend::KernelMatrix& matrix = data.kernel_matrix();
  const extend::Expansion expansion{.rows = data.rows(),
                                    .coefficients = matrix.block(data.rows(), data.rows())};
  const extend::TrainingResult<extend::NoFittedValues> result{expansion};
  const extend::SearchAxis axis{
      .parameter = "lambda", .centre = scale.kernel_size, .lowest_power = -6};
  data.report_progress(1);
  are<double>(matrix.diagonal(0), matrix.evaluate(expansion, data.rows())(0, 0), data.weights()[0],
              data.targets().cols(), axis.centre, model.is_fitted(), model.schema().width());
}

void scores_and_warnings(const Dataset& data, const CrossValidation& cv, const Candidate& candidate,
                         const ModelSummary& summary) {
  const StandardScaler centring(StandardScalerOptions{.unit_variance = false});
  are<double>(cv.pooled, candidate.pooled_rmse, usable_memory(), summary.feature_units[0],
              centring.options().unit_variance);
  const std::vector<DataWarning> warnings = data_warnings(data, Task::regression);
  are<std::string>(warnings[0].message);
  using Kind = DataWarning::Kind;
  are<Kind>(warnings[0].kind, Kind::row_identifier, Kind::repeated_rows, Kind::wild_cell,
            Kind::sorted_rows, Kind::small_weights, Kind::similar_text, Kind::beyond_float);
}

}  // namespace api
// NOLINTEND(misc-use-internal-linkage)
