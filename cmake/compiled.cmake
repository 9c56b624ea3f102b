# The optional target kmlp::compiled: a static library of all the code that does not depend on a
# user's types. The user's own build makes it from kmlp's sources, with that build's compiler and
# flags, and only if something links it. Both kmlp's own project and its installed package include
# this file.
if(TARGET kmlp::compiled OR NOT CMAKE_CXX_COMPILER_LOADED OR CMAKE_VERSION VERSION_LESS 3.21)
  return()
endif()
cmake_policy(VERSION 3.21)

option(KMLP_DEBUG_COMPILED "Do not optimise kmlp::compiled or turn its assertions off" OFF)
mark_as_advanced(KMLP_DEBUG_COMPILED)
option(KMLP_DISPATCH "On x86-64, let kmlp::compiled use AVX2 or AVX-512 where the processor has it" ON)

# Unoptimised Eigen code is hundreds of times slower. So each configuration whose flags do not
# optimise gets -O2, and debug information for backtraces only, which takes little time to make.
function(kmlp_optimize_always target)
  target_compile_definitions(${target} PRIVATE NDEBUG)
  if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang" OR MSVC)
    return()
  endif()
  # The empty name stands for a build without a type.
  foreach(configuration IN ITEMS "" Debug ${CMAKE_BUILD_TYPE} ${CMAKE_CONFIGURATION_TYPES})
    string(TOUPPER "${configuration}" suffix)
    set(flags " ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${suffix}} ")
    # The compiler obeys the last -O flag.
    string(REGEX MATCH ".* -O([0-9a-z]*) " unused "${flags}")
    if(NOT CMAKE_MATCH_1 MATCHES "^(2|3|s|z|fast)$")
      target_compile_options(${target} PRIVATE $<$<CONFIG:${configuration}>:-O2>)
      if(flags MATCHES " -g ")
        target_compile_options(${target} PRIVATE $<$<CONFIG:${configuration}>:-g1>)
      endif()
    endif()
  endforeach()
endfunction()

# Compiles the tuned loops again for each wider instruction set. include/kmlp/compiled/loops/sealed.hpp
# explains why these files must be optimised and inlined, whatever the build type is.
function(kmlp_add_instruction_sets target include_dir)
  include(CheckCXXSymbolExists)
  set(CMAKE_REQUIRED_QUIET ON)
  check_cxx_symbol_exists(__x86_64__ cstddef KMLP_IS_X86_64)
  # g++ for Windows does not align the stack for wide registers. A universal binary has two targets.
  if(NOT KMLP_IS_X86_64 OR NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang" OR WIN32 OR
     CMAKE_OSX_ARCHITECTURES MATCHES "arm")
    return()
  endif()
  set(sealed -O3 -DNDEBUG -finline -fno-lto -ffp-contract=fast)
  if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")  # Its attribute `flatten` goes only one call deep.
    list(APPEND sealed -mllvm -inline-threshold=100000)
  endif()
  set(avx2 -mavx2 -mfma -mno-avx512f)
  set(avx512 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma)
  foreach(level avx2 avx512)
    set(source "${include_dir}/kmlp/compiled/loops/${level}.cpp")
    target_sources(${target} PRIVATE "${source}")
    set_source_files_properties("${source}" PROPERTIES COMPILE_OPTIONS "${sealed};${${level}}"
                                SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
  endforeach()
  target_compile_definitions(${target} PRIVATE KMLP_DISPATCH)
endfunction()

function(kmlp_add_compiled_library include_dir)
  file(GLOB sources CONFIGURE_DEPENDS "${include_dir}/kmlp/compiled/*.cpp")
  add_library(kmlp_compiled STATIC EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(kmlp_compiled PUBLIC kmlp::kmlp)
  target_compile_definitions(kmlp_compiled PUBLIC KMLP_COMPILED)
  # Parsing Eigen and the standard library again for each file would take a fifth of the time.
  target_precompile_headers(kmlp_compiled PRIVATE <kmlp/core/types.hpp> <algorithm> <chrono>
                            <filesystem> <functional> <map> <memory> <numeric> <optional> <span>
                            <string> <variant> <vector>)
  if(NOT KMLP_DEBUG_COMPILED)
    kmlp_optimize_always(kmlp_compiled)
  endif()
  # A build for this very processor has its widest loops already.
  if(KMLP_DISPATCH AND NOT KMLP_NATIVE AND NOT CMAKE_CXX_FLAGS MATCHES "-march=native")
    kmlp_add_instruction_sets(kmlp_compiled "${include_dir}")
  endif()

  # The library's checks and sums keep their meaning whatever the user's flags are.
  if(NOT MSVC)
    target_compile_options(kmlp_compiled PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-fno-fast-math>)
  endif()

  # A shared library may link it. Without the flag, g++ would then not inline its functions.
  set_target_properties(kmlp_compiled PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(kmlp_compiled PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)

  # Another project's warnings, linters and unity builds are meant for its own code.
  if(NOT CMAKE_PROJECT_NAME STREQUAL "kmlp")
    target_compile_options(kmlp_compiled PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-w>)
    set_target_properties(kmlp_compiled PROPERTIES UNITY_BUILD OFF AUTOMOC OFF AUTOUIC OFF
                          CXX_CLANG_TIDY "" CXX_CPPCHECK "" CXX_INCLUDE_WHAT_YOU_USE "")
  endif()

  # This is an imported target and not an alias, so that a library which links it can be exported.
  # The export then names kmlp::compiled, which find_package(kmlp) provides again to its users.
  add_library(kmlp::compiled INTERFACE IMPORTED GLOBAL)
  target_link_libraries(kmlp::compiled INTERFACE kmlp_compiled)
endfunction()

kmlp_add_compiled_library("${kmlp_include_dir}")
