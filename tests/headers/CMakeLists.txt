# The target `kmlp_headers` compiles each header alone. All headers are compiled as kmlp::compiled
# sees them. The public ones are also compiled header-only, where they bring in their definitions.
set(include_dir ${PROJECT_SOURCE_DIR}/include)
file(GLOB_RECURSE all_headers CONFIGURE_DEPENDS RELATIVE ${include_dir} ${include_dir}/*.hpp)
list(FILTER all_headers EXCLUDE REGEX "/compiled/")
if(NOT TARGET kmlp::mpi)
  list(FILTER all_headers EXCLUDE REGEX "/mpi/")
endif()
set(public_headers ${all_headers})
list(FILTER public_headers EXCLUDE REGEX "/detail/")

function(kmlp_compile_alone target)
  add_library(${target} OBJECT EXCLUDE_FROM_ALL)
  target_link_libraries(${target} PRIVATE kmlp_header_only_program $<TARGET_NAME_IF_EXISTS:kmlp::mpi>)
  kmlp_optimize(${target} -O0)
  foreach(header IN LISTS ARGN)
    file(CONFIGURE OUTPUT ${header}.cpp CONTENT "#include <${header}>\n")
    target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${header}.cpp)
  endforeach()
endfunction()

kmlp_compile_alone(kmlp_public_headers ${public_headers})
# Only Eigen is precompiled, since anything more would hide a missing #include.
target_precompile_headers(kmlp_public_headers PRIVATE <Eigen/Core> <Eigen/SparseCore>)

kmlp_compile_alone(kmlp_headers ${all_headers})
target_compile_definitions(kmlp_headers PRIVATE KMLP_COMPILED)
target_precompile_headers(kmlp_headers REUSE_FROM kmlp_public_headers)
add_dependencies(kmlp_headers kmlp_public_headers)
