#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <kmlp/kmlp.hpp>
#include <sstream>

#include "support/data.hpp"
#include "support/files.hpp"
#include "support/forms.hpp"
#include "support/kernels.hpp"
#include "support/reference.hpp"

namespace kmlp::test {
namespace {

struct Cauchy {
  double gamma = 1;
  [[nodiscard]] double value(const auto& w, const auto& x) const {
    return 1 / (1 + gamma * (w - x).squaredNorm());
  }
  static constexpr std::string_view name = "cauchy";
  static void parameters(auto& self, auto&& visit) { visit("gamma", self.gamma); }
};

template <class M>
M trained(M model, const Dataset& data) {
  model.fit(data);
  return model;
}

std::string small_file() {
  return to_bytes(trained(standardized(SVR<AnyKernel>()), smooth_problem(6)));
}

}  // namespace

TEST_CASE("A model goes to a path, a stream and memory, in any locale") {
  const Dataset sonar = example_data("sonar");
  const auto model = trained(standardized(SVC<AnyKernel>({.probabilities = true})), sonar);
  using M = std::remove_const_t<decltype(model)>;
  const std::string bytes = to_bytes(model);
  const CommaLocale locale;
  const Folder folder;
  save(model, folder / "m.kmlp");
  CHECK((folder.read("m.kmlp") == bytes));
  std::stringstream stream;
  save(model, stream);
  save(model, stream);
  for (const M& again :
       {load<M>(folder / "m.kmlp"), load<M>(stream), load<M>(stream), from_bytes<M>(bytes)}) {
    CHECK(distance(again.predict_proba(sonar), model.predict_proba(sonar.features)) == 0);
    CHECK(again.schema().label_text(again.predict_one(sonar.features.row(0))) == "R");
  }
  CHECK(from_bytes<M>(bytes, {.threads = 1}).model().options().threads == 1);
}

TEST_CASE("AnyModel opens every model without its type, and predicts bit for bit") {
  const Dataset data = three_class_problem(60);
  const auto check = [&](auto model, const std::string& name) {
    model.fit(data);
    const auto any = from_bytes<AnyModel>(to_bytes(model));
    CHECK(any.summary().name == name);
    CHECK(any.task() == model.task);
    CHECK(any.feature_count() == 3);
    CHECK(distance(any.predict(data), model.predict(data)) == 0);
    CHECK(any.predict_one(data.features.row(1)) ==
          AnyModel(model).predict_one(data.features.row(1)));
    CHECK((to_bytes(any) == to_bytes(model)));
  };
  check(standardized(SVR<RBF, float>()), "SVR");
  check(NuSVR<AnyKernel>(Linear{}), "NuSVR");
  check(Pipeline(MinMaxScaler{}, standardized(SVC<AnyKernel>())), "SVC");
  check(NuSVC<AnyKernel>({.nu = 0.2}), "NuSVC");
  check(standardized(OneClassSVM<AnyKernel>()), "OneClassSVM");
  check(KernelRidge<AnyKernel>(), "KernelRidge");
  check(KernelMLP<AnyKernel, AnyKernel>(Tanh{}, Linear{}, {.epochs = 3}), "KernelMLP");
  check(KernelMLPClassifier<AnyKernel, AnyKernel>({.epochs = 3}), "KernelMLPClassifier");
  CHECK_ERROR(NotFitted, "not fitted", AnyModel().predict(data));
  CHECK_ERROR(InvalidParameter, "no probabilities",
              from_bytes<AnyModel>(small_file()).predict_proba(data.features));
}

TEST_CASE("A user's kernel is saved by its named parameters") {
  const Dataset data = smooth_problem(30);
  const auto model = trained(SVR(Cauchy{0.25}), data);
  const auto again = from_bytes<SVR<Cauchy>>(to_bytes(model));
  CHECK(again.kernel().gamma == 0.25);
  CHECK(distance(again.predict(data), model.predict(data)) == 0);
  CHECK_ERROR(FileError, "no kernel named \"cauchy\"", from_bytes<AnyModel>(to_bytes(model)));
  CHECK_ERROR(InvalidParameter, "static name", to_bytes(ValueOnly<RBF>{}));
}

TEST_CASE("A network resumes training after loading") {
  const Dataset data = three_class_problem(40);
  auto net = trained(KernelMLPClassifier<AnyKernel, AnyKernel>({.epochs = 5}), data);
  net.train_pattern(data.features.row(0), data.targets[0]);  // leaves steps to be settled
  auto again = from_bytes<decltype(net)>(to_bytes(net));
  net.partial_fit(data.features, data.targets);
  again.partial_fit(data.features, data.targets);
  CHECK(distance(again.hidden_weights(), net.hidden_weights()) == 0);
  CHECK((to_bytes(again) == to_bytes(net)));
}

TEST_CASE("A cut, damaged, newer or mismatched file is called that") {
  const std::string whole = small_file();
  const auto complaint = [](const std::string& bytes) {
    return message_of<FileError>([&] { static_cast<void>(from_bytes<AnyModel>(bytes)); });
  };
  std::size_t cut = 0;
  std::size_t damaged = 0;
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string changed = whole;
    changed[at] = static_cast<char>(changed[at] ^ 0x10);
    cut += complaint(whole.substr(0, at)).find("cut short") != std::string::npos ? 1 : 0;
    damaged += complaint(changed).find("damaged") != std::string::npos ? 1 : 0;
  }
  CHECK(cut == whole.size());
  CHECK(damaged == whole.size());
  check_contains(complaint(whole + "x"), "follow its end");
  check_contains(complaint(detail::wrap_archive("", 2)), "newer format 2");
  check_contains(complaint("svm_type c_svc\n"), "import_libsvm");
  CHECK_ERROR(FileError, "\"Pipeline\", but the type asked for has \"SVR\"",
              from_bytes<SVR<AnyKernel>>(whole));
  CHECK_ERROR(FileError, "scalar is \"double\"",
              from_bytes<Pipeline<StandardScaler, SVR<RBF, float>>>(whole));
  CHECK_ERROR(FileError, "kernel is \"rbf\"",
              from_bytes<Pipeline<StandardScaler, SVR<Cauchy>>>(whole));
  CHECK_ERROR(FileError, "cannot open", load<AnyModel>("no/such/file"));
  CHECK(detail::crc32("123456789") == 0xCBF43926);
}

TEST_CASE("Sizes in a file with a right checksum are still checked") {
  std::string entry;
  detail::put_bytes(entry, std::string("model"));
  detail::put_bytes<std::uint8_t>(entry, 2);
  detail::put_bytes<std::int64_t>(entry, 2'000'000'000);
  detail::put_bytes<std::int64_t>(entry, 2'000'000'000);
  CHECK_ERROR(FileError, "impossible size", from_bytes<AnyModel>(detail::wrap_archive(entry)));

  const auto with = [](const std::string& path, std::vector<std::int64_t> items) {
    detail::State state = detail::decode_archive(small_file());
    state[path] = {items, std::ssize(items)};
    return from_bytes<AnyModel>(detail::encode_archive(state));
  };
  CHECK_ERROR(FileError, "do not fit together", with("model.final.solution.outputs", {7}));
  CHECK_ERROR(FileError, "do not fit together", with("model.final.solution.group_sizes", {1000}));
  CHECK_ERROR(FileError, "newer kmlp", with("model.final.options.momentum", {1}));
}

TEST_CASE("A failed or killed save leaves the old file whole") {
  const auto model = from_bytes<AnyModel>(small_file());
  const Folder folder;
  const auto path = folder.write("m.kmlp", "old");
  const bool is_killed = GENERATE(false, true);
  const pid_t child = fork();
  if (child == 0) {  // the system stops this process from writing more than 100 bytes
    std::signal(SIGXFSZ, is_killed ? SIG_DFL : SIG_IGN);
    const rlimit limit{100, 100};
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_CORE, &no_core);
    _exit(message_of<FileError>([&] { save(model, path); }).starts_with("cannot write") ? 7 : 0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  CHECK((is_killed ? WTERMSIG(status) == SIGXFSZ : WEXITSTATUS(status) == 7));
  CHECK(folder.read("m.kmlp") == "old");
}

// A fixture is written only if it is missing. Once released, it must never change.
TEST_CASE("Files of format 1 open") {
  const auto fixture = [](const std::string& name, const auto& make) {
    const std::filesystem::path path = KMLP_SOURCE_DIR "/tests/data/format-1/" + name + ".kmlp";
    if (!exists(path)) {
      save(make(), path);
      FAIL_CHECK("wrote the missing " << path);
    }
    return load<AnyModel>(path);
  };
  const auto check = [&](const std::string& name, const std::string& input, const auto& blank) {
    const ReferenceInput data(input);
    const AnyModel model = fixture(name, [&] { return trained(blank, data.train); });
    const Matrix values = model.task() == Task::regression
                              ? model.predict(data.test)
                              : model.decision_function(data.test.features);
    CHECK(distance(values, Expected("svm/" + name + "_test")["value_refined"]) < 1e-6);
    CHECK(model.schema().file_columns == data.train.schema.file_columns);
  };
  check("svr_rbf", "diabetes", SVR<AnyKernel>(RBF{0.1}, {1, 0.1, 1e-8}));
  check("nusvr_rbf", "diabetes", NuSVR<AnyKernel>(RBF{0.1}, {1, 0.4, 1e-8}));
  check("svc_poly", "breast_cancer",
        SVC<AnyKernel>(Polynomial{3, 0.1, 1}, {.probabilities = true, .tolerance = 1e-8}));
  check("nusvc_rbf", "sonar", NuSVC<AnyKernel>(RBF{0.05}, {.nu = 0.4, .tolerance = 1e-8}));
  check("oneclass_rbf", "breast_cancer", OneClassSVM<AnyKernel>(RBF{0.2}, {0.1, 1e-8}));

  // A linear model behind two scalers, through the points of y = 10 + 2 x.
  const Dataset line{Matrix{{1}, {2}, {4}}, column({12, 14, 18})};
  const AnyModel pipeline = fixture("pipeline", [&] {
    return trained(
        Pipeline(MinMaxScaler{}, standardized(KernelRidge<AnyKernel>(Linear{}, {.lambda = 1e-9}))),
        line);
  });
  CHECK_THAT(pipeline.predict_one({10}), WithinAbs(30, 1e-6));

  // One hidden unit tanh(x), and the outputs 1 - 2 theta and 3 theta.
  const auto with_weights = [](auto net) {
    net.set_weights(Matrix{{0, 1}}, Matrix{{1, -2}, {0, 3}});
    return net;
  };
  const KernelMLPOptions plain{.hidden_activation = Activation::identity,
                               .output_activation = Activation::identity};
  const AnyModel net = fixture("kernel_mlp", [&] {
    return with_weights(KernelMLP<AnyKernel, AnyKernel>(Tanh{}, Linear{}, plain));
  });
  CHECK(distance(net.predict(Matrix{{0.5}}), Matrix{{1 - 2 * std::tanh(0.5), 3 * std::tanh(0.5)}}) <
        1e-15);
  const AnyModel classifier = fixture("kernel_mlp_classifier", [&] {
    KernelMLPClassifier<AnyKernel, AnyKernel> blank(Tanh{}, Linear{}, plain);
    blank.declare_classes({4, 9});
    return with_weights(blank);
  });
  CHECK(distance(classifier.predict(Matrix{{0.1}, {0.5}}), column({4, 9})) == 0);

  const ReferenceInput diabetes("diabetes");
  const AnyModel gp = fixture("gp", [&] {
    return trained(
        GaussianProcess(1.5 * PerFeature(AnyKernel(RBF{0.5}), {2, 3, 4, 5, 6, 7, 8, 9, 10, 11}),
                        {.noise = 0.5}),
        diabetes.train);
  });
  CHECK(distance(gp.predict_std(diabetes.test.features), Expected("gp/gp_ard_test")["std_latent"]) <
        1e-7);
  const ReferenceInput wine("wine");
  const AnyModel pca = fixture("kpca", [&] {
    return trained(KernelPCA<AnyKernel>(RBF{0.2}, {.components = 5}), wine.train);
  });
  CHECK(distance(pca.predict(wine.test).col(4), Expected("kpca/kpca_rbf_test")["pc5"]) < 1e-7);
  const AnyModel network = fixture(
      "rbf_network", [&] { return trained(RBFNetwork<AnyKernel>(Linear{}, {.lambda = 0}), line); });
  CHECK_THAT(network.predict_one({10}), WithinAbs(30, 1e-9));
  const AnyModel nystroem = fixture("nystroem_ridge", [&] {
    return trained(NystroemRidge<AnyKernel>(Linear{}, {.lambda = 1e-9, .tolerance = 1e-9}), line);
  });
  CHECK_THAT(nystroem.predict_one({10}), WithinAbs(30, 1e-6));
  // Two rows e_0 and e_99, with the targets -1 and +1, in a model that keeps them sparse.
  const SparseDataset corners =
      sparse(subset(Dataset{Matrix::Identity(100, 100), Vector::LinSpaced(100, 0, 99)},
                    std::vector<Index>{0, 99}));
  const AnyModel wide = fixture("nystroem_ridge_classifier", [&] {
    NystroemRidgeClassifier<AnyKernel> model(Linear{}, {.lambda = 1});
    model.fit(corners);
    return model;
  });
  CHECK(distance(wide.decision_function(corners.features), column({-0.5, 0.5})) < 1e-9);
  const AnyModel adaline = fixture("adaline", [&] {
    return trained(KernelAdaline<AnyKernel>(Linear{}, {.epochs = 2000, .learning_rate = 0.05}),
                   line);
  });
  CHECK_THAT(adaline.predict_one({10}), WithinAbs(30, 1e-9));
  const AnyModel perceptron = fixture("perceptron", [&] {
    return trained(KernelPerceptron<AnyKernel>(Linear{}),
                   Dataset{Matrix{{-1}, {1}}, column({4, 9})});
  });
  CHECK(perceptron.predict_one({5}) == 9);
}

}  // namespace kmlp::test
