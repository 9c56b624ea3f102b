#pragma once
#include <functional>
#include <kmlp/detail/util/heartbeat.hpp>
#include <kmlp/detail/util/threads.hpp>

namespace kmlp {
namespace detail {
class Crew;
}  // namespace detail

namespace extend {

/// The threads of a fit, and its reasons to stop. A `TrainingSet` is one. A default one is the
/// calling thread alone, and never stops.
class Workers {
 public:
  Workers() = default;

  /// Runs `task(0)` .. `task(count - 1)` on the threads. Within a task, all work stays on its
  /// thread.
  void for_each(Index count, const std::function<void(Index)>& task) const;

  /// Throws `Interrupted` if the fit was cancelled or its time is up. Any thread may call it.
  void check() const {
    if (monitor_ != nullptr) (*heartbeat_)();
  }

 protected:
  /// For the library's training sets.
  Workers(detail::ThreadTeam& team, const detail::Monitor& monitor)
      : team_(&team), monitor_(&monitor), heartbeat_(std::in_place, monitor, "the fit") {}

 private:
  friend detail::Crew;

  detail::ThreadTeam* team_ = nullptr;
  const detail::Monitor* monitor_ = nullptr;
  std::optional<detail::Heartbeat> heartbeat_;
};

}  // namespace extend

namespace detail {

/// `Workers` in the form that the engine takes. Calling it is their `check`.
class Crew {
 public:
  explicit Crew(const extend::Workers& workers) : workers_(workers) {}

  [[nodiscard]] ThreadTeam& team() const { return workers_.team_ ? *workers_.team_ : alone_; }
  [[nodiscard]] const Monitor& monitor() const {
    return workers_.monitor_ ? *workers_.monitor_ : idle_;
  }
  void operator()() const { workers_.check(); }

 private:
  const extend::Workers& workers_;
  mutable ThreadTeam alone_{1};
  FitControl unlimited_;
  Monitor idle_{unlimited_};
};

}  // namespace detail

inline void extend::Workers::for_each(Index count, const std::function<void(Index)>& task) const {
  detail::Crew(*this).team().for_each(count, [&](Index i) {
    check();
    task(i);
  });
}

}  // namespace kmlp
