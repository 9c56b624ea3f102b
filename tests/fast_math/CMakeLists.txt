# One program in three builds, for `tests/matrix fast_math`, whose CMAKE_CXX_FLAGS hold -ffast-math.
include_directories(..)
add_executable(fast_math_off models.cpp)
add_executable(fast_math_compiled models.cpp)
add_executable(fast_math_header_only models.cpp)
target_link_libraries(fast_math_off PRIVATE kmlp::compiled)
target_link_libraries(fast_math_compiled PRIVATE kmlp::compiled)
target_link_libraries(fast_math_header_only PRIVATE kmlp::kmlp)

# At link time, the flag decides whether the processor flushes subnormal numbers to zero.
target_compile_options(fast_math_off PRIVATE -fno-fast-math)
target_link_options(fast_math_off PRIVATE -fno-fast-math)
