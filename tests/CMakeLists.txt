set(KMLP_TEST_OPTIMIZATION -O0 CACHE STRING "For the tests' own code; the library is optimised")
set(KMLP_TEST_TIMEOUT 300 CACHE STRING "Seconds for one test")
kmlp_find_catch2()

add_custom_target(kmlp_tests)

# What every test program is compiled with.
add_library(kmlp_test_settings INTERFACE)
target_link_libraries(kmlp_test_settings INTERFACE Catch2::Catch2)
target_include_directories(kmlp_test_settings INTERFACE .)
target_compile_definitions(kmlp_test_settings INTERFACE KMLP_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           CATCH_CONFIG_FAST_COMPILE)
find_program(KMLP_SVM_TRAIN svm-train)
if(KMLP_SVM_TRAIN)
  target_compile_definitions(kmlp_test_settings INTERFACE KMLP_HAVE_LIBSVM_TOOLS)
else()
  message(WARNING "svm-train is not installed, so the tests against LIBSVM's tools are left out")
endif()

# Catch2's runner takes ten seconds to compile, so a copy that comes with the package is preferred.
# That copy suits only the system's own processor and standard library.
if(TARGET Catch2::Catch2WithMain AND NOT CMAKE_CROSSCOMPILING AND NOT CMAKE_CXX_FLAGS MATCHES "-stdlib=")
  add_library(kmlp_test_main INTERFACE)
  target_link_libraries(kmlp_test_main INTERFACE Catch2::Catch2WithMain kmlp_test_settings)
  # That copy may have been compiled as C++14, without its printers for these types.
  target_compile_definitions(kmlp_test_settings INTERFACE CATCH_CONFIG_NO_CPP17_STRING_VIEW
                             CATCH_CONFIG_NO_CPP17_BYTE)
else()
  add_library(kmlp_test_main STATIC support/main.cpp)
  target_link_libraries(kmlp_test_main PUBLIC kmlp_test_settings)
  kmlp_optimize(kmlp_test_main -O0)
endif()

# The model contract's checks. This target also makes the precompiled header that the tests share.
add_library(kmlp_test_contract STATIC contract/contract.cpp)
target_link_libraries(kmlp_test_contract PUBLIC kmlp_test_settings kmlp_program)
target_precompile_headers(kmlp_test_contract PRIVATE support/precompiled.hpp)
kmlp_optimize(kmlp_test_contract ${KMLP_TEST_OPTIMIZATION})
# g++ forgets the pragma by which Catch2 silences this warning, once the header is precompiled.
target_compile_options(kmlp_test_contract PUBLIC $<$<CXX_COMPILER_ID:GNU>:-Wno-parentheses>)

file(GLOB_RECURSE unassigned CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)

# Moves the test files whose paths start with a match of `pattern` from `unassigned` to `result`.
function(kmlp_take_tests result pattern)
  set(taken ${unassigned})
  list(FILTER taken INCLUDE REGEX "^(${pattern})")
  list(FILTER unassigned EXCLUDE REGEX "^(${pattern})")
  set(${result} ${taken} PARENT_SCOPE)
  set(unassigned ${unassigned} PARENT_SCOPE)
endfunction()

# kmlp_add_tests(NAME [OWN_FLAGS] [UNLISTED] FILE...)
#
# Instantiating templates is what takes the compiler's time, so the files share one translation unit.
# With OWN_FLAGS, the shared precompiled header does not fit. CTest is not told of UNLISTED tests.
function(kmlp_add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 is "OWN_FLAGS;UNLISTED" "" "")
  add_executable(${name} ${is_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE kmlp_test_main kmlp_test_contract)
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  kmlp_optimize(${name} ${KMLP_TEST_OPTIMIZATION})
  if(NOT is_OWN_FLAGS)
    target_precompile_headers(${name} REUSE_FROM kmlp_test_contract)
  endif()
  if(NOT is_UNLISTED)
    catch_discover_tests(${name} PROPERTIES TIMEOUT ${KMLP_TEST_TIMEOUT})
  endif()
  add_dependencies(kmlp_tests ${name})
endfunction()

kmlp_take_tests(allocation "allocation/")
kmlp_take_tests(command "cli/")
kmlp_take_tests(dispatch "dispatch/")
kmlp_take_tests(mpi "mpi/")
kmlp_take_tests(threads "threads/")
kmlp_take_tests(networks "neural/|ensemble/|deploy/|io/|release/")
kmlp_take_tests(machines "svm/|selection/|preprocessing/|regression/|decomposition/|extend/|study/")

kmlp_add_tests(test_networks_and_files ${networks})
kmlp_add_tests(test_machines ${machines})
kmlp_add_tests(test_foundation ${unassigned})

# Linking these files shows that kmlp::compiled defines all that the public headers declare.
target_sources(test_networks_and_files PRIVATE api/deployment_names.cpp api/feature_learning_names.cpp)
target_sources(test_machines PRIVATE api/public_names.cpp api/study_names.cpp)
target_sources(test_foundation PRIVATE api/extend_names.cpp api/further_names.cpp)

# The linker redirects the C allocation functions to a counter. The sanitizers have their own.
if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF" AND NOT kmlp_is_sanitized)
  kmlp_add_tests(test_allocation ${allocation} allocation/heap.cpp)
  # Within one unit, the compiler would assume that malloc leaves the counter alone.
  set_source_files_properties(allocation/heap.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                              SKIP_PRECOMPILE_HEADERS ON)
  target_link_options(test_allocation PRIVATE
                      LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc,--wrap=free)
endif()

# dispatch/run uses this one. It repeats the tests that compare the tuned loops with plain ones.
get_target_property(library_definitions kmlp_compiled COMPILE_DEFINITIONS)
if("KMLP_DISPATCH" IN_LIST library_definitions)
  kmlp_add_tests(test_dispatch UNLISTED ${dispatch} gram/gram_test.cpp neural/backpropagation_test.cpp
                 neural/wide_layer_test.cpp simd/panels_test.cpp svm/optimality_test.cpp)
endif()

# This one is header-only, so that ThreadSanitizer's build compiles only the code that it runs.
if(CMAKE_CXX_FLAGS_DEBUG MATCHES "sanitize=thread")
  add_executable(test_threads ${threads})
  target_link_libraries(test_threads PRIVATE kmlp_test_main kmlp_header_only_program)
  set_target_properties(test_threads PROPERTIES UNITY_BUILD ON)
endif()

if(TARGET kmlp::mpi)
  kmlp_add_tests(test_mpi OWN_FLAGS UNLISTED ${mpi})
  target_link_libraries(test_mpi PRIVATE kmlp::mpi)
  foreach(ranks 1 2 4)
    add_test(NAME "MPI on ${ranks} ranks"
             COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:test_mpi>
                     --order decl)
    # Open MPI may have more ranks than cores, may run as root, and stays within this host.
    set_tests_properties("MPI on ${ranks} ranks" PROPERTIES TIMEOUT 120 RUN_SERIAL ON ENVIRONMENT
      "OMPI_MCA_rmaps_base_oversubscribe=1;PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe;\
OMPI_ALLOW_RUN_AS_ROOT=1;OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1;OMPI_MCA_pml=ob1;OMPI_MCA_btl=self,vader;\
OMPI_MCA_oob_tcp_if_include=127.0.0.1/8")
  endforeach()
endif()

if(TARGET kmlp_cli)
  kmlp_find_json()
  kmlp_add_tests(test_command ${command})
  add_dependencies(test_command kmlp_cli)
  target_link_libraries(test_command PRIVATE nlohmann_json::nlohmann_json)
  target_compile_definitions(test_command PRIVATE KMLP_COMMAND_DIR="$<TARGET_FILE_DIR:kmlp_cli>")
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_executable(fuzz_readers EXCLUDE_FROM_ALL fuzz/readers.cpp)
  target_link_libraries(fuzz_readers PRIVATE kmlp_program -fsanitize=fuzzer)
  target_compile_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
endif()

add_subdirectory(headers)
add_subdirectory(fast_math EXCLUDE_FROM_ALL)

# Tests that run the compiler carry the label "build".
get_target_property(eigen_include Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
set(script_settings -DSOURCE_DIR=${PROJECT_SOURCE_DIR} -DCOMPILER=${CMAKE_CXX_COMPILER}
                    -DEIGEN_INCLUDE=${eigen_include})
function(kmlp_add_script_test name script)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} ${script_settings}
           -DWORK_DIR=${CMAKE_CURRENT_BINARY_DIR}/work ${ARGN} -P ${CMAKE_CURRENT_SOURCE_DIR}/${script})
  # A cost makes CTest start these long tests first.
  set_tests_properties(${name} PROPERTIES LABELS build COST 10)
endfunction()

list(POP_FRONT MPI_CXX_INCLUDE_DIRS mpi_include)
kmlp_add_script_test("Every snippet of the manual compiles" api/snippets.cmake
                     -DMPI_INCLUDE=${mpi_include})
# The same, header-only and with every public name. It instantiates the whole library.
add_custom_target(kmlp_header_only_names COMMAND ${CMAKE_COMMAND} ${script_settings}
                  -DWORK_DIR=${CMAKE_CURRENT_BINARY_DIR}/work/header_only -DMPI_INCLUDE=${mpi_include}
                  -DHEADER_ONLY=ON -P ${CMAKE_CURRENT_SOURCE_DIR}/api/snippets.cmake)
add_dependencies(kmlp_headers kmlp_header_only_names)
kmlp_add_script_test("A type that is no kernel or no trainer gets a short compile error" diagnostics/check.cmake)
kmlp_add_script_test("Headers include only their own and lower layers" layers.cmake)
if(NOT kmlp_is_sanitized)
  foreach(route find_package add_subdirectory FetchContent)
    kmlp_add_script_test("A consumer builds through ${route}" package/consume.cmake -DROUTE=${route}
                         -DEigen3_DIR=${Eigen3_DIR} -DPREBUILT=$<TARGET_FILE:kmlp_compiled>
                         "-DFLAGS=${CMAKE_CXX_FLAGS} ${kmlp_processor_flags}")
  endforeach()
  add_subdirectory(mixed_flags)
endif()
