#pragma once
#include <linear.h>

#include <algorithm>
#include <span>

#include "nodes.hpp"
#include "workload.hpp"

namespace bench {

/// The hinge loss, by dual coordinate descent. Its intercept is a penalised feature, so the
/// primal objective differs a little from kmlp's.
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
  set_print_string_function([](const char* /*text*/) {});
  ::model* fitted = nullptr;
  counters["fit"] = seconds_for([&] { fitted = ::train(&task, &settings); });
  const Nodes<feature_node> queries(data.test.features, /*has_bias*/ true);
  std::vector<double> predicted;
  counters["predict"] = seconds_for([&] {
    for (const feature_node* query : queries.pointers)
      predicted.push_back(::predict(fitted, query));
  });
  double primal = 0;
  for (const double weight : std::span(fitted->w, task.n)) primal += weight * weight / 2;
  for (int i = 0; i < task.l; ++i) {
    double f = 0;
    predict_values(fitted, rows.pointers[i], &f);
    primal += settings.C * std::max(0.0, 1 - (targets[i] == fitted->label[0] ? f : -f));
  }
  free_and_destroy_model(&fitted);
  counters["objective"] = primal;
  counters["score"] = kmlp::accuracy(data.test.targets, predicted);
}

}  // namespace bench
