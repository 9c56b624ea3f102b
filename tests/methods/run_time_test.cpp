// What is chosen at run time: formulas of kernels, enums by path, several targets, a column of
// text.
#include <kmlp/kmlp.hpp>
#include <sstream>

#include "methods/support.hpp"

namespace kmlp::test {
namespace {

Dataset table_from_text(const std::string& text, const CsvOptions& options) {
  std::istringstream stream(text);
  return read_csv(stream, options);
}

}  // namespace

TEST_CASE("A formula equals the same sum of products in C++") {
  const auto typed = RBF{0.5} + 2.0 * (Periodic{.period = 3} * RBF{0.1}) + 0.5 * Linear{};
  const KernelFormula formula =
      with_parameters(KernelFormula::parse("rbf+2 * periodic*rbf + linear * 5e-1"),
                      {{"rbf.gamma", 0.5}, {"period", 3}, {"rbf2.gamma", 0.1}});
  CHECK(formula.name() == "rbf + periodic * rbf + linear");
  const Dataset data = smooth_problem(50);
  const Vector w = data.features.row(0);
  const Vector x = data.features.row(1);
  CHECK_THAT(formula.value(w, x), WithinAbs(typed.value(w, x), 1e-14));
  CHECK(distance(formula.weight_gradient(w, x), typed.weight_gradient(w, x)) < 1e-14);

  KernelRidge expected(typed, {.lambda = 0.1});
  KernelRidge model(formula, {.lambda = 0.1});
  expected.fit(data);
  model.fit(data);
  CHECK(distance(model.predict(data), expected.predict(data)) < 1e-9);
  CHECK(distance(from_bytes<AnyModel>(to_bytes(model)).predict(data), model.predict(data)) == 0);
}

TEST_CASE("A Gaussian process learns a formula as it does the same kernel in C++") {
  const Dataset data = smooth_problem(40);
  const GaussianProcessOptions options{
      .noise = 0.01, .learn = Learn::all, .restarts = 0, .max_iterations = 4};
  GaussianProcess typed(1.0 * (RBF{} * Matern32{}) + 1.0 * Linear{}, options);
  GaussianProcess formula(KernelFormula::parse("rbf * matern32 + linear"), options);
  CHECK_THAT(formula.fit(data).objective, WithinAbs(typed.fit(data).objective, 1e-6));
}

TEST_CASE("A kernel that stands alone in a formula has its own file") {
  const Dataset data = smooth_problem(30);
  SVR<RBF> typed;
  SVR formula(from_data(KernelFormula::parse(" rbf ")));
  typed.fit(data);
  formula.fit(data);
  CHECK((to_bytes(formula) == to_bytes(typed)));

  SVR with_factor(KernelFormula::parse("3 * rbf"));
  with_factor.fit(data);
  CHECK(distance(from_bytes<AnyModel>(to_bytes(with_factor)).predict(data),
                 with_factor.predict(data)) == 0);
}

TEST_CASE("A formula's faults are named") {
  for (const auto& [formula, words] : {std::pair{"", "lacks a name"},
                                       {"rbf +", "lacks a name"},
                                       {"rbf ** linear", "lacks a name"},
                                       {"rbf linear", "no kernel named"},
                                       {"rbf + 2", "without a kernel"},
                                       {"-1 * rbf", "factor"},
                                       {"(rbf + linear) * rbf", "multiply them out"},
                                       {"rbf * spectrum", "mixes"}}) {
    CAPTURE(formula);
    const std::string text = formula;
    const std::string expected = words;
    CHECK_ERROR(InvalidParameter, expected, KernelFormula::parse(text));
  }
}

TEST_CASE("A formula on the rows of texts equals the kernels on the strings") {
  auto [texts, labels] = texts_with_motifs(40);
  texts[0] = "";
  texts[1] = "größer \xFF";
  KernelRidge typed(Spectrum{} + 2.0 * WeightedDegree{}, {.lambda = 1});
  KernelRidge formula(KernelFormula::parse("spectrum + 2 * weighted-degree"), {.lambda = 1});
  auto on_dense = formula;
  typed.fit(texts, labels);
  formula.fit(text_rows(texts), labels);
  CHECK(distance(from_bytes<AnyModel>(to_bytes(formula)).predict(text_rows(texts)),
                 typed.predict(texts)) < 1e-9);
  const Matrix dense = text_rows(texts).leftCols(30);
  on_dense.fit(dense, labels);
  CHECK(distance(on_dense.predict(dense), typed.predict(texts)) < 1e-9);

  CHECK_ERROR(InvalidData, "zero byte", text_rows(std::vector{std::string(2, '\0')}));
  CHECK_ERROR(InvalidData, "limit is 65536", text_rows(std::vector{std::string(65537, 'a')}));
}

TEST_CASE("An enum is a parameter with named values") {
  const KernelMLP<RBF> network;
  const std::vector<Parameter> all = parameters_of(network);
  CHECK(detail::find_parameter(all, "widths").choices.at(static_cast<int>(Widths::fixed)) ==
        "fixed");
  CHECK(with_parameters(network, {{"widths", static_cast<int>(Widths::fixed)}}).options().widths ==
        Widths::fixed);
  CHECK_ERROR(InvalidParameter, "in range", with_parameters(network, {{"widths", 4}}));
  CHECK_ERROR(InvalidParameter, "in range", with_parameters(network, {{"widths", -1}}));
}

TEST_CASE("A table may have several targets") {
  const std::string text = "u,x,v,w\n1,2,3,4\n5,6,NA,8\n9,10,11,12\n13,15,15,17\n";
  const Dataset data =
      table_from_text(text, {.target = "w", .missing = Missing::fill, .more_targets = {"u", "v"}});
  CHECK(distance(data.features, Matrix{{2}, {10}, {15}}) == 0);
  CHECK(distance(data.all_targets(), Matrix{{4, 1, 3}, {12, 9, 11}, {17, 13, 15}}) == 0);
  CHECK(distance(subset(data, std::vector<Index>{2}).all_targets(), Matrix{{17, 13, 15}}) == 0);
  CHECK(distance(table_from_text("v,w,x,u\n1,2,3,4\n", {.schema = data.schema}).all_targets(),
                 Matrix{{2, 4, 1}}) == 0);
  CHECK(table_from_text("x\n3\n", {.schema = data.schema}).all_targets().rows() == 0);
  CHECK_ERROR(FileError, "no column \"v\"",
              table_from_text("w,x,u\n2,3,4\n", {.schema = data.schema}));
  CHECK_ERROR(FileError, "is not a number",
              table_from_text("x,u,w\n1,2,a\n2,3,b\n", {.more_targets = {"u"}}));

  auto model = standardized(KernelRidge(Linear{}, {.lambda = 1e-9}));
  model.fit(data);
  CHECK(distance(model.predict(data).col(1), Vector{{1, 9, 13}}) < 0.5);
  CHECK(from_bytes<AnyModel>(to_bytes(model)).schema().more_targets == data.schema.more_targets);
  CHECK(cross_validate(model, data, {.folds = 3, .metric = Metric::rmse()}).predictions.cols() ==
        3);
  CHECK_ERROR(InvalidData, "expected a vector", SVR<RBF>().fit(data));
  CHECK_ERROR(InvalidData, "one target", SVC<RBF>().fit(data));
}

TEST_CASE("A table may have a column of text") {
  const std::string text = "id,remark,kind\n1,\"fine, 007\",a\n2,,b\n3,1.50,b\n";
  const Dataset data = table_from_text(text, {.missing = Missing::drop, .text = "remark"});
  CHECK(data.texts == std::vector<std::string>{"fine, 007", "1.50"});
  CHECK(distance(data.targets, Vector{{0, 1}}) == 0);
  CHECK(table_from_text(text, {.ignore = {"id"}, .missing = Missing::fill, .text = ""})
            .texts[1]
            .empty());
  CHECK(table_from_text("remark\nso, so\n", {.schema = data.schema}).texts ==
        std::vector<std::string>{"so, so"});
  CHECK_ERROR(FileError, "line 3", table_from_text(text, {.text = "remark"}));
  CHECK_ERROR(FileError, "name it in the option `text`", table_from_text(text, {.text = ""}));
}

}  // namespace kmlp::test
