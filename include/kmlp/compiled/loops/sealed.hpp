#pragma once

/// The start of a source file that is compiled for a wider instruction set than the program.
///
/// The linker keeps any one copy of an inline function, so such a file must not share one: a
/// processor without those instructions might get to run it. Each loop is therefore inlined, whole,
/// into a private function, and the file exports nothing but its table. As a second guard, Eigen's
/// symbols get another name. Nothing here allocates, so Eigen's alignment does not matter.
#define KMLP_INLINE_TUNED_LOOPS
#define KMLP_ALLOW_MIXED_ALIGNMENT
#define Eigen KMLP_OWN_EIGEN  // NOLINT(readability-identifier-naming)

#include <kmlp/compiled/loops/table.hpp>

namespace kmlp::detail {
namespace {

template <auto loop>
struct Sealed;

template <class Result, class... Arguments, Result (*loop)(Arguments...)>
struct Sealed<loop> {
  [[gnu::flatten]] static Result call(Arguments... arguments) { return loop(arguments...); }
};

}  // namespace
}  // namespace kmlp::detail
