#pragma once
#include <Eigen/Core>

/// Eigen aligns its matrices, and so allocates and frees them, in a way that depends on the
/// instruction set. If the files of one program differ in that, a matrix that one allocates is
/// freed or read wrongly by another, since the linker keeps one copy of each of Eigen's functions.
///
/// No library can mend this, so it is made a link error. Each of these two variables is
/// thread-local on one side of a difference and not on the other, which an ELF linker refuses. Its
/// message shows the variable's name, which says what to do.
#if defined(__ELF__) && !defined(KMLP_ALLOW_MIXED_ALIGNMENT)
#if EIGEN_DEFAULT_ALIGN_BYTES == 0 || EIGEN_MALLOC_ALREADY_ALIGNED
#define KMLP_IF_OWN_ALLOCATOR
#else
#define KMLP_IF_OWN_ALLOCATOR thread_local
#endif
#if EIGEN_MAX_ALIGN_BYTES > 32
#define KMLP_IF_ALIGNED_TO_64 thread_local
#else
#define KMLP_IF_ALIGNED_TO_64
#endif

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
[[gnu::used]] inline KMLP_IF_OWN_ALLOCATOR char
    kmlp_needs_the_same_march_or_mavx_flags_in_all_files_or_EIGEN_MAX_ALIGN_BYTES_64_in_all = 0;
[[gnu::used]] inline KMLP_IF_ALIGNED_TO_64 char
    kmlp_needs_the_same_march_or_mavx512_flags_in_all_files_or_EIGEN_MAX_ALIGN_BYTES_64_in_all = 0;
}
// NOLINTEND(readability-identifier-naming)

#undef KMLP_IF_OWN_ALLOCATOR
#undef KMLP_IF_ALIGNED_TO_64
#endif
