#include <atomic>
#include <kmlp/detail/util/threads.hpp>
#include <vector>

#include "support/catch.hpp"

namespace kmlp::test {

TEST_CASE("A team runs every task of every job once") {
  detail::ThreadTeam team(GENERATE(0, 1, 4));
  std::vector<int> runs(7);
  for (int job = 0; job < 300; ++job) team.for_each(7, [&](Index i) { ++runs[i]; });
  CHECK(runs == std::vector<int>(7, 300));
}

TEST_CASE("A team rethrows the first failure, and works on") {
  detail::ThreadTeam team(3);
  const auto fail_from_five = [](Index i) {
    if (i >= 5) throw InvalidData("task ", i, ".");
  };
  CHECK_ERROR(InvalidData, "task 5.", team.for_each(100, fail_from_five));
  std::atomic<Index> sum = 0;
  team.for_each_range(10, 3, [&](Index first, Index last) { sum += last - first; });
  CHECK(sum == 10);
}

TEST_CASE("A team within a team has one member") {
  std::atomic<int> members = 0;
  detail::ThreadTeam(2).for_each(4, [&](Index) { members += detail::ThreadTeam(8).size(); });
  CHECK(members == 4);
  CHECK(detail::ThreadTeam(8).size() == 8);
}

}  // namespace kmlp::test
