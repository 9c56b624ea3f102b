#include <kmlp/detail/linalg/jitter.hpp>

#include "support/catch.hpp"

namespace kmlp::test {

TEST_CASE("Jitter grows tenfold from its start, and not past its limit") {
  std::vector<double> tried;
  const auto never = [&](double jitter) {
    tried.push_back(jitter);
    return false;
  };
  CHECK_FALSE(detail::find_jitter({.start = 0, .least_raise = 2, .limit = 200}, never));
  CHECK(tried == std::vector<double>{0, 2, 20, 200});
  CHECK(detail::find_jitter({.start = 3, .limit = 1e9}, [](double x) { return x > 100; }) == 300);
}

}  // namespace kmlp::test
