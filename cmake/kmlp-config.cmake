include(CMakeFindDependencyMacro)
find_dependency(Eigen3 CONFIG)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/kmlp-targets.cmake)

get_target_property(kmlp_include_dir kmlp::kmlp INTERFACE_INCLUDE_DIRECTORIES)
list(GET kmlp_include_dir 0 kmlp_include_dir)
include(${CMAKE_CURRENT_LIST_DIR}/compiled.cmake)
unset(kmlp_include_dir)

include(${CMAKE_CURRENT_LIST_DIR}/mpi.cmake)
