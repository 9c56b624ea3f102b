#pragma once
#include <svm.h>

#include <cstring>
#include <kmlp/selection/metrics.hpp>
#include <vector>

#include "workload.hpp"

namespace bench {

inline std::vector<std::vector<svm_node>> libsvm_rows(const Dataset& data) {
  std::vector<std::vector<svm_node>> rows(data.rows());
  for (Index row = 0; row < data.rows(); ++row) {
    for (int col = 0; col < data.features.cols(); ++col) {
      if (data.features(row, col) != 0) rows[row].push_back({col + 1, data.features(row, col)});
    }
    rows[row].push_back({-1, 0});
  }
  return rows;
}

/// LIBSVM tells its objective only in what it prints.
inline double libsvm_objective = 0;

inline void measure_libsvm(const Workload& workload, benchmark::UserCounters& counters) {
  const auto& [train, test] = workload.data;
  const bool regression = workload.model == "svr";
  auto rows = libsvm_rows(train);
  std::vector<svm_node*> pointers;
  pointers.reserve(rows.size());
  for (auto& row : rows) pointers.push_back(row.data());
  kmlp::ColumnVector<double> targets = train.targets;
  const svm_problem problem{static_cast<int>(rows.size()), targets.data(), pointers.data()};

  svm_parameter settings{};
  settings.svm_type = regression ? EPSILON_SVR : C_SVC;
  settings.kernel_type = ::RBF;
  settings.gamma = workload["gamma"];
  settings.C = workload["c"];
  settings.p = regression ? workload["epsilon"] : 0;
  settings.cache_size = 1024;
  settings.eps = 1e-3;
  settings.shrinking = 1;
  svm_set_print_string_function([](const char* text) {
    if (std::strncmp(text, "obj = ", 6) == 0) libsvm_objective += std::strtod(text + 6, nullptr);
  });

  libsvm_objective = 0;
  svm_model* model = nullptr;
  counters["fit"] = seconds_for([&] { model = svm_train(&problem, &settings); });
  std::vector<double> predicted;
  const auto queries = libsvm_rows(test);
  counters["predict"] = counters["predict_one"] = seconds_for([&] {
    for (const auto& query : queries) predicted.push_back(svm_predict(model, query.data()));
  });
  svm_free_and_destroy_model(&model);
  counters["objective"] = libsvm_objective;
  counters["score"] =
      regression ? kmlp::r2(test.targets, predicted) : kmlp::accuracy(test.targets, predicted);
}

}  // namespace bench
