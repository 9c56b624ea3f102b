# Settings for the project's own programs. None of them reaches a user of kmlp::kmlp.
option(KMLP_NATIVE "Compile the project's programs for this processor" OFF)
option(KMLP_STRICT "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)

find_program(KMLP_CCACHE ccache)
if(KMLP_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${KMLP_CCACHE})
endif()

add_library(kmlp_program INTERFACE)
target_link_libraries(kmlp_program INTERFACE kmlp::kmlp)
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  # Sign conversions are allowed: Eigen's signed Index also subscripts standard containers.
  target_compile_options(kmlp_program INTERFACE
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wold-style-cast
    -Wcast-qual -Wnon-virtual-dtor -Woverloaded-virtual -Wimplicit-fallthrough
    $<$<BOOL:${KMLP_STRICT}>:-Werror>)
  # Which of these g++ 12 raises falsely, inside Eigen and std::string, depends on the processor.
  foreach(guess array-bounds free-nonheap-object maybe-uninitialized nonnull restrict
                stringop-overflow stringop-overread)
    target_compile_options(kmlp_program INTERFACE $<$<CXX_COMPILER_ID:GNU>:-Wno-error=${guess}>)
  endforeach()
  target_compile_options(kmlp_program INTERFACE
    $<$<AND:$<CXX_COMPILER_ID:GNU>,$<VERSION_GREATER_EQUAL:$<CXX_COMPILER_VERSION>,12>>:-Wno-error=use-after-free>)
  include(CheckCXXCompilerFlag)
  check_cxx_compiler_flag(-march=native KMLP_HAS_MARCH_NATIVE)
  if(KMLP_NATIVE AND KMLP_HAS_MARCH_NATIVE)
    target_compile_options(kmlp_program INTERFACE -march=native)
  endif()
endif()
