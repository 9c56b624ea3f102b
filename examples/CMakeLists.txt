kmlp_find_cli11()

add_library(kmlp_example_support STATIC support/charts.cpp support/plot.cpp support/table.cpp)
target_include_directories(kmlp_example_support PUBLIC .)
target_link_libraries(kmlp_example_support PUBLIC kmlp_program)

add_subdirectory(cli)

function(kmlp_add_example name)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE ${ARGN})
  target_compile_definitions(${name} PRIVATE KMLP_EXAMPLE_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
endfunction()

kmlp_add_example(five_kernels kmlp_header_only_program)
kmlp_add_example(reproduce_paper kmlp_example_support CLI11::CLI11)
kmlp_add_example(svr_tube kmlp_example_support)
kmlp_add_example(own_kernel kmlp_program)
kmlp_add_example(co2_forecast kmlp_example_support)
kmlp_add_example(study kmlp_example_support)
kmlp_add_example(denoise kmlp_example_support)
kmlp_add_example(splice_junctions kmlp_example_support)
