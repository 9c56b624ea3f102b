#include <kmlp/detail/util/cgroups.hpp>
#include <kmlp/detail/util/threads.hpp>

#ifdef __linux__
#include <sched.h>
#endif

#include "support/files.hpp"

namespace kmlp::test {
namespace {

/// The limits on a made-up system that has these files.
detail::CgroupLimits limits_with(const std::map<std::string, std::string>& files) {
  const Folder root;
  for (const auto& [path, text] : files) {
    std::filesystem::create_directories((root / path).parent_path());
    root.write(path, text);
  }
  return detail::read_cgroup_limits((root / ".").string());
}

}  // namespace

TEST_CASE("The tightest limits of nested cgroups count, in version 2") {
  const auto limits = limits_with({{"proc/self/cgroup", "0::/pods/pod1/job\n"},
                                   {"proc/self/mountinfo",
                                    "22 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n30 22 0:26 / "
                                    "/sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"},
                                   {"sys/fs/cgroup/pods/memory.max", "4000\n"},
                                   {"sys/fs/cgroup/pods/pod1/memory.max", "1000\n"},
                                   {"sys/fs/cgroup/pods/pod1/cpu.max", "max 100000\n"},
                                   {"sys/fs/cgroup/pods/pod1/job/memory.max", "max\n"},
                                   {"sys/fs/cgroup/pods/pod1/job/cpu.max", "150000 100000\n"},
                                   {"sys/fs/cgroup/pods/pod2/memory.max", "1\n"}});
  CHECK(limits.memory_bytes == 1000);
  CHECK(limits.cores == 1.5);
}

TEST_CASE("A container of version 1 sees its own group at the top") {
  const auto limits =
      limits_with({{"proc/self/cgroup",
                    "5:memory:/docker/a1/inner\n4:cpu,cpuacct:/docker/a1\n3:cpuset:/other\n"},
                   {"proc/self/mountinfo",
                    "31 22 0:27 /docker/a1 /cg/memory ro - cgroup cgroup rw,memory\n32 22 0:28 "
                    "/docker/a1 /cg/cpu ro - cgroup cgroup rw,cpu,cpuacct\n"},
                   {"cg/memory/memory.limit_in_bytes", "9223372036854771712\n"},
                   {"cg/memory/inner/memory.limit_in_bytes", "2048\n"},
                   {"cg/cpu/cpu.cfs_quota_us", "50000\n"},
                   {"cg/cpu/cpu.cfs_period_us", "100000\n"}});
  CHECK(limits.memory_bytes == 2048);
  CHECK(limits.cores == 0.5);
}

TEST_CASE("Without cgroups, or without a quota, there is no limit") {
  CHECK_FALSE(limits_with({}).memory_bytes);
  CHECK_FALSE(limits_with({{"proc/self/cgroup", "4:cpu:/\n"},
                           {"proc/self/mountinfo", "32 22 0:28 / /cg ro - cgroup cgroup rw,cpu\n"},
                           {"cg/cpu.cfs_quota_us", "-1\n"},
                           {"cg/cpu.cfs_period_us", "100000\n"}})
                  .cores);
}

#ifdef __linux__
TEST_CASE("The number of cores follows the caller's affinity") {
  const int all = detail::usable_cores();
  cpu_set_t allowed;
  REQUIRE(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
  const int pinned = detail::ThreadTeam(0).size();
  REQUIRE(sched_setaffinity(0, sizeof allowed, &allowed) == 0);
  CHECK(pinned == 1);
  CHECK(detail::ThreadTeam(0).size() == all);
}
#endif

}  // namespace kmlp::test
