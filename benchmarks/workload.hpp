#pragma once
#include <benchmark/benchmark.h>

#include <chrono>
#include <functional>
#include <kmlp/selection/metrics.hpp>
#include <map>
#include <sstream>
#include <string>

#include "datasets.hpp"

namespace bench {

/// What the report's driver asks for: PROGRAM FOLDER PREFIX MODEL DATA NAME=VALUE[,VALUE...]...
/// The prepared data is written under PREFIX, unless that is empty, for the peers that run in
/// Python.
struct Request {
  std::string folder;
  std::string prefix;
  std::string model;
  std::string name;
  std::map<std::string, std::vector<double>> parameters;

  Request(int argc, char** argv) {
    if (argc < 5) throw kmlp::InvalidParameter("run this program through benchmarks/run");
    folder = argv[1];
    prefix = argv[2];
    model = argv[3];
    name = argv[4];
    for (int i = 5; i < argc; ++i) {
      const std::string setting = argv[i];
      const std::size_t equals = setting.find('=');
      std::istringstream values(setting.substr(equals + 1));
      for (std::string value; std::getline(values, value, ',');)
        parameters[setting.substr(0, equals)].push_back(std::stod(value));
    }
  }

  [[nodiscard]] double operator[](const std::string& parameter) const {
    return parameters.at(parameter).front();
  }

  /// 0 for the RBF kernel, 1 for the linear one, and else that of (gamma w.x + 1)^degree.
  [[nodiscard]] int degree() const {
    return parameters.contains("degree") ? static_cast<int>((*this)["degree"]) : 0;
  }
};

struct Workload : Request {
  Split data = load(folder, name);

  Workload(int argc, char** argv) : Request(argc, argv) {
    if (!prefix.empty()) write_for_peers(data, prefix);
  }
};

inline double score(kmlp::Task task, const Dataset& test,
                    const kmlp::VectorView<double>& predicted) {
  return task == kmlp::Task::classification ? kmlp::accuracy(test.targets, predicted)
                                            : kmlp::r2(test.targets, predicted);
}

double seconds_for(const auto& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// `measure` fills in the counters that the report reads.
inline benchmark::internal::Benchmark* add(
    const char* name, const std::function<void(benchmark::UserCounters&)>& measure) {
  const auto body = [measure](benchmark::State& state) {
    for ([[maybe_unused]] const auto iteration : state) measure(state.counters);
  };
  return benchmark::RegisterBenchmark(name, body)->Iterations(1);
}

}  // namespace bench
