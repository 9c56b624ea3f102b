#include <kmlp/detail/util/random.hpp>
#include <map>

#include "support/catch.hpp"

namespace kmlp::test {

TEST_CASE("The generator gives the published SplitMix64 sequence") {
  detail::Random random{1234567};
  CHECK(random.next() == 6457827717110365317U);
  CHECK(random.next() == 3203168211198807973U);
}

TEST_CASE("Normal numbers have mean 0 and variance 1") {
  detail::Random random{1};
  Vector values(40000);
  for (double& value : values) value = random.normal();
  CHECK_THAT(values.mean(), WithinAbs(0, 0.02));
  CHECK_THAT(values.squaredNorm() / 40000, WithinAbs(1, 0.03));
}

TEST_CASE("A shuffle gives every order equally often") {
  detail::Random random{1};
  std::map<std::vector<Index>, int> counts;
  for (int trial = 0; trial < 12000; ++trial) {
    std::vector<Index> order = detail::first_indices(3);
    random.shuffle(order);
    ++counts[order];
  }
  REQUIRE(counts.size() == 6);
  for (const auto& [order, count] : counts) CHECK(std::abs(count - 2000) < 160);
}

}  // namespace kmlp::test
