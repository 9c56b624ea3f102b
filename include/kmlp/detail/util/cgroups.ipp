#pragma once
#include <algorithm>
#include <array>
#include <cstdio>
#include <kmlp/detail/util/cgroups.hpp>
#include <kmlp/detail/util/text.hpp>
#include <string_view>
#include <vector>

namespace kmlp::detail {

/// Empty if the file cannot be read.
KMLP_INLINE std::string read_system_file(const std::string& path) {
  std::string text;
  std::FILE* file = std::fopen(path.c_str(), "r");
  if (file == nullptr) return text;
  std::array<char, 4096> piece{};
  while (std::feof(file) == 0 && std::ferror(file) == 0)
    text.append(piece.data(), std::fread(piece.data(), 1, piece.size(), file));
  std::fclose(file);
  return text;
}

/// The pieces of `text` between any of the `separators`, without empty ones.
KMLP_INLINE std::vector<std::string> pieces_of(std::string_view text, std::string_view separators) {
  std::vector<std::string> pieces;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, at), text.size());
    if (end > at) pieces.emplace_back(text.substr(at, end - at));
    at = end + 1;
  }
  return pieces;
}

/// The positive number that is word `position` of a file. No limit is written "max" or -1.
KMLP_INLINE std::optional<double> limit_in(const std::string& path, std::size_t position = 0) {
  const std::vector<std::string> words = pieces_of(read_system_file(path), " \n");
  const auto number =
      position < words.size() ? parse_number<long long>(words[position]) : std::nullopt;
  if (!number || *number <= 0) return std::nullopt;
  return static_cast<double>(*number);
}

/// Takes in the limits of one group. Its folder has the files of one version only.
KMLP_INLINE void tighten(CgroupLimits& limits, const std::string& folder) {
  const auto lower = [](std::optional<double>& limit, std::optional<double> amount,
                        std::optional<double> unit) {
    if (amount && unit && (!limit || *amount / *unit < *limit)) limit = *amount / *unit;
  };
  lower(limits.memory_bytes, limit_in(folder + "/memory.max"), 1);
  lower(limits.memory_bytes, limit_in(folder + "/memory.limit_in_bytes"), 1);
  // A group may run for a quota of microseconds in each period.
  lower(limits.cores, limit_in(folder + "/cpu.max"), limit_in(folder + "/cpu.max", 1));
  lower(limits.cores, limit_in(folder + "/cpu.cfs_quota_us"),
        limit_in(folder + "/cpu.cfs_period_us"));
}

/// The process's group in the hierarchy that is mounted with this type and these options. Each line
/// of `memberships` is "number:controllers:group", with no controllers in version 2.
KMLP_INLINE std::optional<std::string> group_in(const std::string& memberships,
                                                const std::string& type,
                                                const std::string& options) {
  for (const std::string& line : pieces_of(memberships, "\n")) {
    const std::size_t first = line.find(':') + 1;
    const std::size_t last = line.find(':', first);
    if (last == std::string::npos) continue;
    const std::string controllers = line.substr(first, last - first);
    const bool is_mounted =
        controllers.empty()
            ? type == "cgroup2"
            : type == "cgroup" && concat(",", options, ",").find(concat(",", controllers, ",")) !=
                                      std::string::npos;
    if (is_mounted) return line.substr(last + 1);
  }
  return std::nullopt;
}

KMLP_INLINE CgroupLimits read_cgroup_limits(const std::string& root) {
  CgroupLimits limits;
  const std::string memberships = read_system_file(root + "/proc/self/cgroup");
  for (const std::string& mount :
       pieces_of(read_system_file(root + "/proc/self/mountinfo"), "\n")) {
    // "id parent device top-group mount-point ... - type source options"
    const std::vector<std::string> words = pieces_of(mount, " ");
    if (words.size() < 10) continue;
    const auto group = group_in(memberships, words[words.size() - 3], words.back());
    if (!group) continue;
    // A container sees only the part of the hierarchy from its own group down.
    const std::string& top = words[3];
    std::string folder = root + words[4];
    tighten(limits, folder);
    if (!group->starts_with(top)) continue;
    for (const std::string& name : pieces_of(std::string_view(*group).substr(top.size()), "/")) {
      folder += concat("/", name);
      tighten(limits, folder);
    }
  }
  return limits;
}

KMLP_INLINE const CgroupLimits& cgroup_limits() {
  static const CgroupLimits limits = read_cgroup_limits("");
  return limits;
}

}  // namespace kmlp::detail
