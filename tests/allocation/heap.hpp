#pragma once
// Control over the heap, which makes these tests a program of their own. Eigen calls the C
// functions, which the linker's option --wrap redirects to heap.cpp, in kmlp::compiled too. The
// standard library calls operator new, which that file replaces.

namespace kmlp::test::heap {

/// How many there have been so far, on all threads.
long allocations();

long allocations_in(const auto& action) {
  const long before = allocations();
  action();
  return allocations() - before;
}

/// Lets `count` allocations succeed, and the one after them fail.
void fail_after(long count);

/// Ends that, and returns whether it came to the failure.
bool stop_failing();

/// From now on, blocks that are freed are only listed, so that no address is used again.
void hold_freed_blocks();

/// Frees the listed blocks, and returns whether any was listed twice.
bool release_freed_blocks();

}  // namespace kmlp::test::heap
