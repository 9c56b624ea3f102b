# The target kmlp::mpi, which exists where MPI is installed. KMLP_MPI=OFF skips the search.
if(NOT TARGET kmlp::mpi AND NOT (DEFINED KMLP_MPI AND NOT KMLP_MPI))
  find_package(MPI QUIET COMPONENTS CXX)
  if(MPI_CXX_FOUND)
    add_library(kmlp::mpi INTERFACE IMPORTED GLOBAL)
    target_link_libraries(kmlp::mpi INTERFACE kmlp::kmlp MPI::MPI_CXX)
  endif()
endif()
