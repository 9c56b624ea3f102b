// Trains the models of fixtures.hpp, and writes each with its outputs into the folder given.
// Compiled against the headers of release 0.1, it made tests/data/release-0.1. No test runs it, and
// it replaces no file.
#include <filesystem>
#include <iostream>
#include <string>

#include "release/fixtures.hpp"

namespace kmlp::release {
namespace {

template <class M, class Samples>
void train(M& model, const Problem<Samples>& problem) {
  if constexpr (TwoViews<M>) {
    model.fit(problem.samples, problem.samples.cwiseAbs());
  } else if constexpr (Classifier<M> || Regressor<M>) {
    model.fit(problem.samples, problem.targets);
  } else {
    model.fit(problem.samples);
  }
  if constexpr (Network<M>) {
    // Single steps leave deferred updates behind, which the file must carry too.
    for (Index row = 0; row < 3; ++row)
      model.train_pattern(problem.samples.row(row), problem.targets[row]);
  }
}

void write_fixtures(const std::string& folder) {
  for_each_fixture([&]<class M>(const std::string& name, M model, const auto& problem, Opens) {
    const std::string stem = folder + "/" + name;
    if (std::filesystem::exists(stem + ".kmlp")) return;
    train(model, problem);
    save(model, stem + ".kmlp");
    const M loaded = load<M>(stem + ".kmlp");
    if (to_bytes(loaded) != to_bytes(model)) std::cerr << name << " changes when it is loaded\n";
    write_outputs(outputs_after_loading(loaded, problem), stem + ".txt");
  });
}

}  // namespace
}  // namespace kmlp::release

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: write_fixtures FOLDER\n";
    return 2;
  }
  kmlp::release::write_fixtures(argv[1]);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
