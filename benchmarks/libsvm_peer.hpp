#pragma once
#include <svm.h>

#include <cstring>
#include <kmlp/selection/metrics.hpp>
#include <vector>

#include "nodes.hpp"
#include "workload.hpp"

namespace bench {

/// LIBSVM tells its objective only in what it prints.
inline double libsvm_objective = 0;

/// A machine that LIBSVM has trained. It points into the rows that it keeps.
class LibsvmMachine {
 public:
  LibsvmMachine(const Request& workload, const auto& train) : rows_(train.features) {
    const bool regression = workload.model == "svr";
    kmlp::ColumnVector<double> targets = train.targets;
    const svm_problem problem{static_cast<int>(targets.size()), targets.data(),
                              rows_.pointers.data()};

    svm_parameter settings{};
    settings.svm_type = regression ? EPSILON_SVR : C_SVC;
    settings.kernel_type = workload.degree() == 0 ? ::RBF : workload.degree() == 1 ? LINEAR : POLY;
    settings.degree = workload.degree();
    settings.coef0 = 1;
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
    fit_seconds_ = seconds_for([&] { model_ = svm_train(&problem, &settings); });
  }
  LibsvmMachine(const LibsvmMachine&) = delete;
  LibsvmMachine& operator=(const LibsvmMachine&) = delete;
  ~LibsvmMachine() { svm_free_and_destroy_model(&model_); }

  [[nodiscard]] double fit_seconds() const { return fit_seconds_; }
  [[nodiscard]] double predict(const svm_node* query) const { return svm_predict(model_, query); }

 private:
  Nodes<svm_node> rows_;
  svm_model* model_ = nullptr;
  double fit_seconds_ = 0;
};

void measure_libsvm(const Request& workload, const auto& data, benchmark::UserCounters& counters) {
  const auto& [train, test] = data;
  const LibsvmMachine machine(workload, train);
  counters["fit"] = machine.fit_seconds();
  std::vector<double> predicted;
  const Nodes<svm_node> queries(test.features);
  counters["predict"] = counters["predict_one"] = seconds_for([&] {
    for (const svm_node* query : queries.pointers) predicted.push_back(machine.predict(query));
  });
  counters["objective"] = libsvm_objective;
  counters["score"] = workload.model == "svr" ? kmlp::r2(test.targets, predicted)
                                              : kmlp::accuracy(test.targets, predicted);
}

}  // namespace bench
