#pragma once
#include <array>
#include <kmlp/ensemble/detail/auto/machine_forms.hpp>
#include <kmlp/ensemble/detail/blend.hpp>
#include <kmlp/io/detail/c/networks.hpp>
#include <kmlp/preprocessing/any_scaler.hpp>
#include <kmlp/regression/detail/rfm/cells.hpp>
#include <kmlp/regression/detail/rfm/feature_metric.hpp>

namespace kmlp::detail {

/// Turns a saved model into the stages of a C header.
template <class Text>
class CModelWriter {
 public:
  explicit CModelWriter(CSource<Text>& source) : c_(source) {}

  /// Writes the model that `in` is at, and returns the stage that computes all of it. `width` is
  /// the number of outputs of the step before it, or 0. Only a model from LIBSVM needs that number.
  [[nodiscard]] CStage write(const StateReader& in, Index width = 0) {
    constexpr std::array scalers{"StandardScaler", "MinMaxScaler", "RobustScaler", "RankScaler"};
    // The outputs of these are a kernel expansion as it stands. Two of them are transformers.
    constexpr std::array expansions{
        "SVR",      "NuSVR",           "KernelRidge",           "NystroemRidge", "RBFNetwork",
        "Nystroem", "GaussianProcess", "SparseGaussianProcess", "KernelPCA"};
    constexpr std::array classifiers{"NystroemRidgeClassifier", "KernelRidgeClassifier",
                                     "KernelFisher"};
    const auto name = in.get<Text>("");
    if (position_of(scalers, name) >= 0) return c_scaler(c_, ColumnMaps::of(in.get<AnyScaler>("")));
    if (position_of(expansions, name) >= 0) return expansion(in, width);
    if (position_of(classifiers, name) >= 0)
      return c_winner(c_, expansion(in, width), in.get<std::vector<int>>("findings.classes"),
                      false);
    if (name == "OneClassSVM") return c_winner(c_, expansion(in, width), {-1, 1}, false);
    if (name == "SVC" || name == "NuSVC") {
      const CStage decisions = expansion(in, width);
      return c_then(c_, decisions, c_voting(c_, in.get<Voting>("findings.voting")));
    }
    if (name == "KernelMLP" || name == "KernelMLPClassifier")
      return with_network(in, [](auto writer) { return writer.multilayer(); });
    if (name == "KernelAdaline" || name == "KernelPerceptron")
      return with_network(in, [](auto writer) { return writer.single_layer(); });
    if (name == "RecursiveFeatureMachine")
      return feature_machine(in, in.at("kernel"), is_float(in));
    if (name == "RecursiveFeatureMachineClassifier") return feature_machine_classifier(in);
    if (name == "AutoRegressor" || name == "AutoClassifier") return automatic(in);
    if (name == "Pipeline") return pipeline(in, width);
    if (name == "Ensemble") return ensemble(in);
    // A header gives the predictions without their intervals.
    if (name == "Conformal") return write(in.at("wrapped"), width);
    if (name == "Calibrated")
      return c_calibrated(c_, write(in.at("wrapped"), width), in.get<Calibrator>("calibration"));
    throw InvalidParameter(
        "a C header cannot hold a ", name,
        "; distill can turn a classifier or a regressor into a network that it can");
  }

  /// Whether all the models within compute in float. Scalers always use double, and do not count;
  /// a transformer is known as a scaler by its saved "origins".
  [[nodiscard]] static bool computes_in_float(const StateReader& in) {
    if (in.has("wrapped")) return computes_in_float(in.at("wrapped"));
    if (in.has("final"))
      return computes_in_float(in.at("final")) &&
             (in.has("transformer.origins") || computes_in_float(in.at("transformer")));
    if (!in.has("members")) return is_float(in);
    for (Index i = 0; in.has(concat("members.", i)); ++i) {
      if (!computes_in_float(in.at(concat("members.", i)))) return false;
    }
    return true;
  }

 private:
  /// A Gaussian process computes and saves in double, whatever its scalar type is.
  [[nodiscard]] static bool is_float(const StateReader& in) {
    return in.has("scalar") && in.get<Text>("scalar") == "float" &&
           in.get<Text>("") != "GaussianProcess";
  }

  [[nodiscard]] CStage with_network(const StateReader& in, const auto& write_stages) {
    if (is_float(in)) return write_stages(CNetworkWriter<Text, float>(c_, in));
    return write_stages(CNetworkWriter<Text, double>(c_, in));
  }

  /// The samples x_i of an expansion as dense rows. `are_floats` says how they were saved.
  [[nodiscard]] static RowMatrix<double> samples_in(const StateReader& in, bool are_floats) {
    if (!in.has("sparse_samples"))
      return are_floats ? copy_of(in.get<RowMatrix<float>>("samples"))
                        : in.get<RowMatrix<double>>("samples");
    const auto rows = are_floats ? in.get<SparseRows<float>>("sparse_samples").cast<double>()
                                 : in.get<SparseRows<double>>("sparse_samples");
    return rows.dense("a C header holds dense rows, so use fewer features");
  }

  /// f_o(x) = sum_i c_io k(x_i, x) + b_o
  [[nodiscard]] CStage expansion(const StateReader& in, Index width) {
    CKernelWriter<Text>::require_exportable(in.at("kernel"));
    RowMatrix<double> samples = samples_in(in, is_float(in));
    if (in.get<bool>("any_width")) {
      // The samples of a model from LIBSVM end in a spare feature, which is 0 and stands for all
      // further ones. A header has a fixed width, so zeros up to `width` take its place.
      RowMatrix<double> resized =
          filled_matrix(samples.rows(), std::max({samples.cols() - 1, width, Index{1}}), 0);
      for (Index i = 0; i < samples.rows(); ++i)
        std::copy_n(&samples(i, 0), samples.cols() - 1, &resized(i, 0));
      samples = std::move(resized);
    }
    const DualSolution f = DualSolution::read(in.at("solution"));
    // With the linear kernel the sum collapses to f_o(x) = w_o.x + b_o, which needs no samples.
    return in.get<Text>("kernel") == "linear"
               ? c_affine(c_, linear_weights(samples, f), f.intercepts)
               : c_expansion(c_, CKernelWriter<Text>(c_, samples.cols()).write(in.at("kernel")),
                             samples, f);
  }

  /// w_o = sum_i c_io x_i
  [[nodiscard]] static RowMatrix<double> linear_weights(const RowMatrix<double>& samples,
                                                        const DualSolution& f) {
    RowMatrix<double> w = filled_matrix(std::ssize(f.intercepts), samples.cols(), 0);
    f.for_each_group([&](Index first, Index last, const Index* output) {
      for (Index i = first; i < last; ++i) {
        for (Index j = 0; j < f.coefficients.cols(); ++j)
          w.row(output[j]) += f.coefficients(i, j) * samples.row(i);
      }
    });
    return w;
  }

  /// The `transform` of a pipeline's first step. Only Fisher's differs from the model's outputs: it
  /// projects the decision values s to z = A (s - origin).
  [[nodiscard]] CStage transform(const StateReader& in, Index width) {
    if (in.get<Text>("") != "KernelFisher") return write(in, width);
    const auto a = in.get<RowMatrix<double>>("findings.projection");
    const auto origin = in.get<ColumnVector<double>>("findings.origin");
    std::vector<double> offsets(static_cast<std::size_t>(a.rows()));
    for (Index i = 0; i < a.rows(); ++i) {
      for (Index j = 0; j < a.cols(); ++j) offsets[i] -= a(i, j) * origin[j];
    }
    const CStage decisions = expansion(in, width);
    return c_then(c_, decisions, c_affine(c_, a, offsets));
  }

  /// y = final(transformer(x)), taken back to the user's units if the targets were scaled.
  [[nodiscard]] CStage pipeline(const StateReader& in, Index width) {
    const CStage first = transform(in.at("transformer"), width);
    const CStage last = write(in.at("final"), first.outputs);
    const CStage both = c_then(c_, first, last);
    if (!in.has("target_scaler")) return both;
    return c_then(c_, both,
                  c_to_user_units(c_, {in.get<StandardScaler>("target_scaler"),
                                       in.get<std::optional<double>>("log_shift")}));
  }

  /// The weighted mean of the members' predictions or, in classification, of their probabilities.
  [[nodiscard]] CStage ensemble(const StateReader& in) {
    const auto blend = in.get<Blend>("blend");
    const CStage mean = mean_of(blend.weights, [&](Index i) {
      const CStage member = write(in.at(concat("members.", i)));
      return blend.classes.empty() ? member : c_probabilities_for(c_, member, blend.classes);
    });
    return blend.classes.empty() ? mean : c_winner(c_, mean, blend.classes, true);
  }

  /// sum_i weight_i member_i(x). `member(i)` writes a member's stage, and is not called for a
  /// weight of 0, so such a member takes no room in the header.
  [[nodiscard]] CStage mean_of(const std::vector<double>& weights,
                               FunctionRef<CStage(Index)> member) {
    std::vector<CStage> parts;
    std::vector<double> positive;
    for (Index i = 0; i < std::ssize(weights); ++i) {
      if (weights[i] == 0) continue;
      parts.push_back(member(i));
      positive.push_back(weights[i]);
    }
    return c_mean(c_, parts, positive);
  }

  /// A recursive feature machine with the metric M = R R:
  ///
  ///     f(x) = sum_i c_i k(R x_i, R x) + b,   over the rows x_i of the cell in which z = R x lies
  ///
  /// The saved samples are R x_i already.
  [[nodiscard]] CStage feature_machine(const StateReader& in, const StateReader& kernel,
                                       bool has_floats) {
    const auto metric = in.get<FeatureMetric<double>>("metric");
    const Index d = metric.features();
    const Text k = CKernelWriter<Text>(c_, d).write(kernel);
    const auto cuts = in.get<CellTree<double>>("tree").cuts;
    // Each cut is a hyperplane, stored as its normal and then its threshold.
    std::vector<double> planes;
    for (const Cut& cut : cuts) {
      planes.insert(planes.end(), cut.normal.begin(), cut.normal.end());
      planes.push_back(cut.threshold);
    }
    // In the numbering of `CellTree`, cell i is node i + the number of cuts. The last cell needs no
    // test, and stays in `cell` for the final return.
    CStage cell;
    Text calls;
    for (Index i = 0; i <= std::ssize(cuts); ++i) {
      const StateReader own = in.at(concat("cells.", i));
      cell =
          c_expansion(c_, k, samples_in(own, has_floats), DualSolution::read(own.at("solution")));
      if (i < std::ssize(cuts))
        calls +=
            concat("\n  if (node == ", i + std::ssize(cuts), ") return ", cell.name, "(z, y);");
    }
    // z = R x. Of a diagonal R only the diagonal is stored.
    const Text mapped =
        metric.shape == MetricShape::full
            ? "z[i] = 0;\n    for (long j = 0; j < $d; ++j) z[i] += $root[i * $d + j] * x[j];"
            : "z[i] = $root[i] * x[i];";
    // From node n the walk goes to 2 n + 2 if normal.z > threshold, and else to 2 n + 1.
    return c_.stage(
        "feature_machine", cell, R"(
  @real z[$d];
  for (long i = 0; i < $d; ++i) {
    $mapped
  }
  long node = 0; /* in a complete binary tree of cuts, which the cells follow */
  while (node < $cuts) {
    const @real* plane = $planes + node * ($d + 1);
    @real height = 0;
    for (long j = 0; j < $d; ++j) height += plane[j] * z[j];
    node = 2 * node + (height > plane[$d] ? 2 : 1);
  }$calls
  return $last(z, y);)",
        {{"d", d},
         {"mapped", c_.fill(mapped, {{"d", d}, {"root", c_.table("metric_root", metric.root)}})},
         {"cuts", std::ssize(cuts)},
         {"planes", c_.table("cuts", cuts.empty() ? std::vector<double>(d + 1) : planes)},
         {"calls", calls},
         {"last", cell.name}});
  }

  /// `outputs`, turned into probabilities by the `Calibration` that is saved in `in`.
  [[nodiscard]] CStage with_calibration(const CStage& outputs, const StateReader& in) {
    return c_then(
        c_, outputs,
        c_least_squares_probabilities(c_, in.get<Calibration>("calibration"), outputs.outputs));
  }

  /// The largest output wins, as in the library. The probabilities are clipped, and so may tie
  /// where the outputs do not.
  [[nodiscard]] CStage feature_machine_classifier(const StateReader& in) {
    const CStage outputs = feature_machine(in, in.at("kernel"), is_float(in));
    const CStage winner = c_winner(c_, outputs, in.get<std::vector<int>>("classes"), false);
    const CStage probabilities =
        c_least_squares_probabilities(c_, in.get<Calibration>("calibration"), outputs.outputs);
    return c_.stage("with_probabilities",
                    {.inputs = outputs.inputs,
                     .outputs = probabilities.outputs,
                     .classes = winner.classes,
                     .has_probabilities = true},
                    R"(
  @real f[$size];
  const int winner = $winner(x, f);
  $probabilities(f, y);
  return winner;)",
                    {{"size", outputs.outputs},
                     {"winner", winner.name},
                     {"probabilities", probabilities.name}});
  }

  /// The columns of `TableEncoder::with_ranks`: the d features, and then the rank of each numeric
  /// one. Numeric features are scaled robustly, and the 0/1 columns are only clipped. The networks
  /// read just the first d columns, so one encoding serves them and the machines.
  [[nodiscard]] CStage table_encoder(const StateReader& in) {
    const CStage robust = write(in.at("robust"));
    const CStage ranks = write(in.at("ranks"));
    const auto numeric_columns = in.get<std::vector<Index>>("numbers");
    const Index d = robust.inputs;
    return c_.stage("encode", {.inputs = d, .outputs = d + std::ssize(numeric_columns)}, R"(
  @real scaled[$d];
  for (long j = 0; j < $d; ++j) y[j] = x[j] < -$limit ? -$limit : x[j] > $limit ? $limit : x[j];
  $robust(x, scaled);
  for (long k = 0; k < $count; ++k) y[$numbers[k]] = scaled[$numbers[k]];
  $ranks(x, scaled);
  for (long k = 0; k < $count; ++k) y[$d + k] = scaled[$numbers[k]];
  return 0;)",
                    {{"d", d},
                     {"limit", RobustScalerOptions{}.limit},
                     {"robust", robust.name},
                     {"ranks", ranks.name},
                     {"numbers", c_.integers("numbers", numeric_columns)},
                     {"count", std::ssize(numeric_columns)}});
  }

  /// An `AutoModel`, as `auto_engine.ipp` computes it. On the encoded features it blends two parts:
  /// a weighted mean of feature machines (part 0), and a plain mean of networks (part 1).
  [[nodiscard]] CStage automatic(const StateReader& in) {
    const auto blend = in.get<Blend>("blend");
    const auto machine = [&](Index i) {
      const StateReader member = in.at(concat("machines.", i));
      // A machine saves only the form and the gamma of its kernel, so the kernel is rebuilt here.
      const State kernel =
          machine_forms.at(member.get<Index>("form"))
              .with_kernel(member.get<double>("gamma"), [](const auto& k) { return state_of(k); });
      std::set<Text> seen;
      const CStage outputs =
          feature_machine(member, {kernel, seen, Text(state_root)}, /*has_floats*/ true);
      return blend.classes.empty() ? outputs : with_calibration(outputs, member);
    };
    const auto network = [&](Index i) { return write(in.at(concat("networks.list.", i))); };
    const CStage encoder = table_encoder(in.at("encoder"));
    const CStage mean = c_then(
        c_, encoder, mean_of(blend.weights, [&](Index part) {
          return part == 0 ? mean_of(in.get<Blend>("machines.blend").weights, machine)
                           : mean_of(Blend::equal(in.get<Index>("networks.list")).weights, network);
        }));
    if (blend.classes.empty())
      return c_then(c_, mean, c_to_user_units(c_, {in.get<StandardScaler>("target_scaler")}));
    // A classifier calibrates the mean probabilities p once more. `Calibration` takes them as
    // f = 2 p - 1, which for two classes is the single value p_1 - p_0.
    const CStage as_signed =
        mean.outputs == 2
            ? c_difference(c_)
            : c_.stage("signed", {.inputs = mean.outputs, .outputs = mean.outputs}, R"(
  for (int i = 0; i < $n; ++i) y[i] = 2 * x[i] - 1;
  return 0;)",
                       {{"n", mean.outputs}});
    return c_winner(c_, with_calibration(c_then(c_, mean, as_signed), in), blend.classes, true);
  }

  CSource<Text>& c_;
};

}  // namespace kmlp::detail
