# Programs made of one file with AVX2 and one without.
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" OR CMAKE_CROSSCOMPILING OR
   NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  return()
endif()

# Without optimisation nothing is inlined, so the files share as many functions as they can.
function(kmlp_add_half name)
  add_library(kmlp_mixed_${name} OBJECT half.cpp)
  target_link_libraries(kmlp_mixed_${name} PRIVATE kmlp::kmlp kmlp_warnings)
  target_compile_definitions(kmlp_mixed_${name} PRIVATE EIGEN_MAX_ALIGN_BYTES=64)
  target_compile_options(kmlp_mixed_${name} PRIVATE -O0 ${ARGN})
endfunction()
kmlp_add_half(plain -mno-avx)
kmlp_add_half(avx2 -mavx2 -mfma -mno-avx512f)

# Of a function that both files hold, the linker keeps the first copy.
function(kmlp_add_link_order first second)
  set(name test_mixed_${first}_first)
  add_executable(${name} main.cpp $<TARGET_OBJECTS:kmlp_mixed_${first}>
                 $<TARGET_OBJECTS:kmlp_mixed_${second}>)
  target_link_libraries(${name} PRIVATE Threads::Threads kmlp_warnings)
  add_dependencies(kmlp_tests ${name})
  set(test "Files with and without AVX2 fit right, with the ${first} one linked first")
  add_test(NAME ${test} COMMAND ${name})
  set_tests_properties(${test} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT ${KMLP_TEST_TIMEOUT})
endfunction()
kmlp_add_link_order(plain avx2)
kmlp_add_link_order(avx2 plain)

if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
  kmlp_add_script_test("Files with unequal Eigen alignment fail to link" unequal_alignment.cmake)
endif()
