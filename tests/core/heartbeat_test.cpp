#include <chrono>
#include <kmlp/detail/util/heartbeat.hpp>
#include <thread>
#include <vector>

#include "support/catch.hpp"

namespace kmlp::test {

TEST_CASE("After a silence, a new phase of a fit repeats the progress of the one before") {
  std::vector<double> fractions;
  const FitControl control{.progress = [&](const Progress& p) { fractions.push_back(p.fraction); }};
  const detail::Monitor monitor(control);
  detail::Heartbeat(monitor, "the first phase").report(1, 0, 0.5);
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  const detail::Heartbeat check(monitor, "the second phase");
  check();
  CHECK(fractions == std::vector{0.5, 0.5});
}

}  // namespace kmlp::test
