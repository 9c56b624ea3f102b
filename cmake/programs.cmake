# Settings for the project's own programs. None of them reaches a user of the library.
#
#   kmlp_program              links kmlp::compiled
#   kmlp_header_only_program  links kmlp::kmlp
#   kmlp_warnings             the warnings alone, which both of those include
option(KMLP_NATIVE "Compile the project's programs for this processor" OFF)
option(KMLP_STRICT "Treat warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set_target_properties(kmlp_compiled PROPERTIES CXX_STANDARD 20 CXX_EXTENSIONS OFF)

find_program(KMLP_CCACHE ccache)
if(KMLP_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # ccache needs these settings to cache code that uses a precompiled header. With them it also
  # neither runs the preprocessor a second time, nor reads that large header for every file.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_SLOPPINESS=pch_defines,time_macros
      CCACHE_DEPEND=1 CCACHE_INODECACHE=1 ${KMLP_CCACHE})
  set_target_properties(kmlp_compiled PROPERTIES CXX_COMPILER_LAUNCHER "${CMAKE_CXX_COMPILER_LAUNCHER}")
  if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
    add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
    target_compile_options(kmlp_compiled PRIVATE "SHELL:-Xclang -fno-pch-timestamp")
  endif()
endif()

function(kmlp_optimize target level)
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:${level}>)
endfunction()

# Code that only passes calls on to the library's arithmetic needs little optimisation. Under the
# sanitizers, even that little would take minutes.
set(kmlp_glue_optimization -O1)
if(CMAKE_CXX_FLAGS_DEBUG MATCHES "sanitize=")
  set(kmlp_is_sanitized ON)
  set(kmlp_glue_optimization -O0)
endif()

# g++ spends a tenth of its time collecting garbage, unless its heap may first grow to a gigabyte.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_compile_options(--param=ggc-min-heapsize=1000000)
  target_compile_options(kmlp_compiled PRIVATE --param=ggc-min-heapsize=1000000)
endif()

add_library(kmlp_warnings INTERFACE)
add_library(kmlp_program INTERFACE)
add_library(kmlp_header_only_program INTERFACE)
target_link_libraries(kmlp_program INTERFACE kmlp::compiled kmlp_warnings)
target_link_libraries(kmlp_header_only_program INTERFACE kmlp::kmlp kmlp_warnings)
if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  return()
endif()

# The linker keeps the first copy of an inline function. With the sanitizers' checks, the library
# calls many such functions in place of inlining them, and a program's unoptimised copies would make
# it up to thirty times as slow. So the library comes first.
if(kmlp_is_sanitized AND CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
  target_link_options(kmlp_program INTERFACE
                      LINKER:--whole-archive,$<TARGET_FILE:kmlp_compiled>,--no-whole-archive)
endif()

# Sign conversions are allowed: Eigen's signed Index also subscripts standard containers.
set(warnings -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wold-style-cast
             -Wcast-qual -Wnon-virtual-dtor -Woverloaded-virtual -Wimplicit-fallthrough)
if(KMLP_STRICT)
  list(APPEND warnings -Werror)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # Which of these g++ 12 raises falsely, inside Eigen and std::string, depends on the processor.
  foreach(guess array-bounds free-nonheap-object maybe-uninitialized nonnull restrict
                stringop-overflow stringop-overread)
    list(APPEND warnings -Wno-error=${guess})
  endforeach()
  if(CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
    list(APPEND warnings -Wno-error=use-after-free)
  endif()
endif()
target_compile_options(kmlp_warnings INTERFACE ${warnings})
target_compile_options(kmlp_compiled PRIVATE ${warnings})
# A precompiled header loses the pragmas in core/types.hpp that silence g++ about its own AVX-512
# intrinsics. The sanitizers' build, which is clang's, still has these warnings.
target_compile_options(kmlp_compiled PRIVATE
                       "$<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized;-Wno-maybe-uninitialized>")

include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-march=native KMLP_HAS_MARCH_NATIVE)
if(KMLP_NATIVE AND KMLP_HAS_MARCH_NATIVE)
  set(kmlp_processor_flags -march=native)
  target_compile_options(kmlp_compiled PUBLIC ${kmlp_processor_flags})
  target_compile_options(kmlp_header_only_program INTERFACE ${kmlp_processor_flags})
endif()
