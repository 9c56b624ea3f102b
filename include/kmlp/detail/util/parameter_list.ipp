#pragma once
#include <cmath>
#include <kmlp/core/error.hpp>
#include <kmlp/detail/util/finite.hpp>
#include <kmlp/detail/util/labels.hpp>
#include <kmlp/detail/util/parameter_list.hpp>

namespace kmlp::detail {

KMLP_INLINE std::string join_path(std::string_view prefix, std::string_view name) {
  return concat(prefix, prefix.empty() || name.empty() ? "" : ".", name);
}

KMLP_INLINE void ParameterRef::set(double number) const {
  if (is_integer &&
      !(is_finite(number) && number == std::trunc(number) && number >= least && number < most + 1))
    throw InvalidParameter(path, " must be a whole number in range, but is ", number);
  store(address, number);
  if (pinned != nullptr) pinned->push_back(name_in_kernel);
}

KMLP_INLINE void ParameterRef::add_choice(const char* name) {
  is_integer = true;
  most = static_cast<double>(choices.size());
  choices.emplace_back(name);
}

KMLP_INLINE_DEFAULTED ParameterList::ParameterList() = default;
KMLP_INLINE_DEFAULTED ParameterList::~ParameterList() = default;

KMLP_INLINE const ParameterRef* ParameterList::find(const std::string& path) const {
  for (const ParameterRef& entry : entries_) {
    if (entry.path == path) return &entry;
  }
  return nullptr;
}

KMLP_INLINE std::map<std::string, double> ParameterList::values() const {
  std::map<std::string, double> by_path;
  for (const ParameterRef& entry : entries_) {
    if (entry.value) by_path[entry.path] = *entry.value;
  }
  return by_path;
}

KMLP_INLINE ParameterRef& ParameterList::append(const std::string& path) {
  entries_.push_back({path});
  return entries_.back();
}

KMLP_INLINE void ParameterList::mark_from(std::size_t first, Adapted adapted) {
  for (std::size_t i = first; i < entries_.size(); ++i) entries_[i].adapted = adapted;
}

KMLP_INLINE void ParameterList::mark_adapted(const std::string& path) {
  for (ParameterRef& entry : entries_) {
    if (entry.path == path) entry.adapted = Adapted::yes;
  }
}

/// For a kernel that has `adapt` but does not say what it sets. That is surely its only real
/// parameter, or one that is named as a width, and perhaps any other.
KMLP_INLINE void ParameterList::presume_adapted(std::size_t first) {
  int reals = 0;
  for (std::size_t i = first; i < entries_.size(); ++i) reals += entries_[i].is_real ? 1 : 0;
  for (std::size_t i = first; i < entries_.size(); ++i) {
    ParameterRef& entry = entries_[i];
    const std::string name = entry.path.substr(entry.path.rfind('.') + 1);
    const bool is_sure = entry.adapted == Adapted::yes ||
                         (entry.is_real && (reals == 1 || name == "gamma" || name == "length"));
    entry.adapted = is_sure ? Adapted::yes : Adapted::perhaps;
  }
}

KMLP_INLINE void ParameterList::mark_setting(std::size_t first, const std::string& path,
                                             bool adapts, std::vector<std::string>& pinned) {
  for (std::size_t i = first; i < entries_.size(); ++i) {
    ParameterRef& entry = entries_[i];
    entry.pinned = &pinned;
    entry.name_in_kernel = entry.path.substr(path.empty() ? 0 : path.size() + 1);
    if (adapts && entry.adapted == Adapted::yes && position_of(pinned, entry.name_in_kernel) < 0)
      entry.value.reset();
  }
}

}  // namespace kmlp::detail
