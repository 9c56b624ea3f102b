#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <kmlp/kmlp.hpp>
#include <sstream>

#include "support/data.hpp"
#include "support/files.hpp"
#include "support/kernels.hpp"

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

/// Predicts the mean target. It has what the concept `Model` asks for, and `predict`.
struct BareMean {
  using Samples = MatrixView<double>;
  static constexpr Task task = Task::regression;
  std::optional<double> mean;
  double shift = 0;

  [[nodiscard]] bool is_fitted() const { return mean.has_value(); }
  [[nodiscard]] FitReport report() const { return {}; }
  [[nodiscard]] Vector predict(const Samples& x) const {
    return Vector::Constant(x.rows(), *mean + shift);
  }
  static void parameters(auto& self, auto&& visit) { visit("shift", self.shift); }
};

struct SavedMean : BareMean {
  static constexpr std::string_view name = "Mean";
  static void fields(auto& self, auto&& visit) {
    visit("mean", self.mean);
    visit("shift", self.shift);
  }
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
  CHECK_ERROR(FileError, "load the model by its own type", from_bytes<AnyModel>(to_bytes(model)));
  CHECK_ERROR(InvalidParameter, "static name", to_bytes(ValueOnly<RBF>{}));
}

TEST_CASE("A user's model converts to AnyModel, and is saved only with all its fields") {
  const BareMean bare{2.5, 1};
  const AnyModel any = bare;
  CHECK(distance(any.predict(Matrix{{1, 2}, {3, 4}}), column({3.5, 3.5})) == 0);
  CHECK(any.predict_one({1, 2}) == 3.5);
  CHECK(any.summary().scalar == "double");
  CHECK(any.summary().parameters.at(0).path == "shift");
  CHECK_ERROR(InvalidParameter, "no decision values", any.decision_function(Matrix{{1, 2}}));
  CHECK_ERROR(NotFitted, "not fitted", AnyModel(BareMean{}));
  CHECK_ERROR(InvalidParameter, "fields(self, visit)", to_bytes(bare));
  CHECK_ERROR(InvalidParameter, "fields(self, visit)", to_bytes(any));

  const std::string bytes = to_bytes(SavedMean{bare});
  CHECK(from_bytes<SavedMean>(bytes).predict(Matrix{{1, 2}})[0] == 3.5);
  CHECK((to_bytes(AnyModel(SavedMean{bare})) == bytes));
  CHECK_ERROR(FileError, "\"Mean\", which AnyModel cannot", from_bytes<AnyModel>(bytes));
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

}  // namespace kmlp::test
