#pragma once
#include <linear.h>

#include <cstring>

#include "nodes.hpp"
#include "workload.hpp"

namespace bench {

/// LIBLINEAR tells its objective only in what it prints.
inline double liblinear_objective = 0;

/// The hinge loss, by dual coordinate descent. Its intercept is a penalised feature, so the
/// objective differs a little.
void measure_liblinear(const Request& request, const auto& data, double tolerance,
                       benchmark::UserCounters& counters) {
  Nodes<feature_node> rows(data.train.features, /*has_bias*/ true);
  kmlp::ColumnVector<double> targets = data.train.targets;
  const ::problem task{static_cast<int>(targets.size()),
                       static_cast<int>(data.train.features.cols() + 1), targets.data(),
                       rows.pointers.data(), 1};
  ::parameter settings{};
  settings.solver_type = L2R_L1LOSS_SVC_DUAL;
  settings.C = request["c"];
  settings.eps = tolerance;
  set_print_string_function([](const char* text) {
    if (std::strncmp(text, "Objective value = ", 18) == 0)
      liblinear_objective = std::strtod(text + 18, nullptr);
  });
  ::model* fitted = nullptr;
  counters["fit"] = seconds_for([&] { fitted = ::train(&task, &settings); });
  const Nodes<feature_node> queries(data.test.features, /*has_bias*/ true);
  std::vector<double> predicted;
  counters["predict"] = seconds_for([&] {
    for (const feature_node* query : queries.pointers)
      predicted.push_back(::predict(fitted, query));
  });
  free_and_destroy_model(&fitted);
  counters["objective"] = liblinear_objective;
  counters["score"] = kmlp::accuracy(data.test.targets, predicted);
}

}  // namespace bench
