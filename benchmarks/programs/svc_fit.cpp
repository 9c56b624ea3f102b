// Prints the least seconds that an SVC takes to fit the CSV file given, on one thread.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <kmlp/kmlp.hpp>
#include <limits>

int main(int argc, char** argv) try {
  if (argc != 2) return 2;
  const kmlp::Dataset data = kmlp::read_csv(argv[1]);
  kmlp::SVC<kmlp::RBF> model({.threads = 1});
  double least = std::numeric_limits<double>::infinity();
  for (int repetition = 0; repetition < 5; ++repetition) {
    const auto start = std::chrono::steady_clock::now();
    model.fit(data);
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    least = std::min(least, seconds.count());
  }
  std::printf("%g\n", least);
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
