set(KMLP_TEST_OPTIMIZATION -O1 CACHE STRING "-O1 compiles the tests in half the time of -O3")
set(KMLP_TEST_TIMEOUT 300 CACHE STRING "Seconds for one test")
kmlp_find_catch2()

add_library(kmlp_test_main STATIC support/main.cpp contract/contract.cpp)
target_link_libraries(kmlp_test_main PUBLIC Catch2::Catch2 kmlp_program)
target_include_directories(kmlp_test_main PUBLIC .)
target_compile_definitions(kmlp_test_main PUBLIC KMLP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Optimising Catch2 and the contract's checks only costs time.
target_compile_options(kmlp_test_main PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-O0>)

add_custom_target(kmlp_tests)

# Instantiation is what takes the compiler's time, so files that test the same models share one
# translation unit.
function(kmlp_add_tests name)
  list(TRANSFORM ARGN APPEND "_test.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE kmlp_test_main)
  # The command's tests run the fully optimised code.
  target_compile_options(${name} PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:${KMLP_TEST_OPTIMIZATION}>)
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  if(NOT name STREQUAL "test_mpi")
    catch_discover_tests(${name} PROPERTIES TIMEOUT ${KMLP_TEST_TIMEOUT})
  endif()
  add_dependencies(kmlp_tests ${name})
endfunction()

set(dual svm/* regression/kernel_ridge selection/tune selection/checkpoint)
set(methods regression/gaussian_process regression/rbf_network regression/nystroem_ridge
            decomposition/*)
set(files io/model_file io/libsvm_model)
set(neural neural/* preprocessing/* selection/cross_validate selection/metrics)
set(foundation core/* kernels/* linalg/* gram/* io/batches io/csv* io/libsvm_data)
if(CMAKE_CXX_FLAGS_DEBUG MATCHES "sanitize=")
  # These builds are always whole, so fewer units are quicker.
  kmlp_add_tests(test_files ${files} ${dual})
  kmlp_add_tests(test_foundation ${foundation} ${neural} ${methods})
else()
  foreach(group dual methods files neural foundation)
    kmlp_add_tests(test_${group} ${${group}})
  endforeach()
  # The sanitizers have an operator new of their own.
  kmlp_add_tests(test_allocation allocation/*)
endif()
if(CMAKE_CXX_FLAGS_DEBUG MATCHES "sanitize=thread" )
  kmlp_add_tests(test_threads threads/*)
endif()

if(TARGET kmlp::mpi)
  kmlp_add_tests(test_mpi mpi/*)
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
  kmlp_add_tests(test_command cli/*)
  add_dependencies(test_command kmlp_cli)
  target_link_libraries(test_command PRIVATE nlohmann_json::nlohmann_json)
  target_compile_definitions(test_command PRIVATE KMLP_COMMAND_DIR="$<TARGET_FILE_DIR:kmlp_cli>")
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_executable(fuzz_readers EXCLUDE_FROM_ALL fuzz/readers.cpp)
  target_link_libraries(fuzz_readers PRIVATE kmlp_program -fsanitize=fuzzer)
  target_compile_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
endif()

find_program(KMLP_SVM_TRAIN svm-train)
if(KMLP_SVM_TRAIN)
  target_compile_definitions(test_files PRIVATE KMLP_HAVE_LIBSVM_TOOLS)
else()
  message(WARNING "svm-train is not installed, so the tests against LIBSVM's tools are left out")
endif()

# `kmlp_headers` compiles each header alone.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include
     ${PROJECT_SOURCE_DIR}/include/*.hpp)
add_library(kmlp_headers OBJECT EXCLUDE_FROM_ALL)
if(TARGET kmlp::mpi)
  target_link_libraries(kmlp_headers PRIVATE kmlp::mpi)
else()
  list(FILTER headers EXCLUDE REGEX "/mpi/")
endif()
target_link_libraries(kmlp_headers PRIVATE kmlp_program)
target_precompile_headers(kmlp_headers PRIVATE <Eigen/Core> <Eigen/SparseCore>)
target_compile_options(kmlp_headers PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-O0>)
foreach(header IN LISTS headers)
  file(CONFIGURE OUTPUT header_alone/${header}.cpp CONTENT "#include <${header}>\n")
  target_sources(kmlp_headers PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/header_alone/${header}.cpp)
endforeach()

# Tests that run the compiler carry the label "build".
function(kmlp_add_script_test name script)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -DSOURCE_DIR=${PROJECT_SOURCE_DIR}
           -DWORK_DIR=${CMAKE_CURRENT_BINARY_DIR}/work -DCOMPILER=${CMAKE_CXX_COMPILER} ${ARGN}
           -P ${CMAKE_CURRENT_SOURCE_DIR}/${script})
  set_tests_properties(${name} PROPERTIES LABELS build)
endfunction()

get_target_property(eigen_include Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
foreach(route find_package add_subdirectory FetchContent)
  kmlp_add_script_test("A consumer builds through ${route}" package/consume.cmake -DROUTE=${route}
                       -DEigen3_DIR=${Eigen3_DIR} -DEIGEN_INCLUDE=${eigen_include})
endforeach()
kmlp_add_script_test("A type that is no kernel gets a short compile error" diagnostics/check.cmake
                     -DEIGEN_INCLUDE=${eigen_include})
list(POP_FRONT MPI_CXX_INCLUDE_DIRS mpi_include)
kmlp_add_script_test("Every public name and every snippet of the manual compiles" api/snippets.cmake
                     -DEIGEN_INCLUDE=${eigen_include} -DMPI_INCLUDE=${mpi_include})
kmlp_add_script_test("Headers include only their own and lower layers" layers.cmake)
