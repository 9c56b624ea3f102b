# A user's project, which compile_time.py builds in Debug and in Release.
cmake_minimum_required(VERSION 3.21)
project(svc_fit LANGUAGES CXX)

set(KMLP_MPI OFF)
add_subdirectory(../.. kmlp)
add_executable(svc_fit svc_fit.cpp)
target_link_libraries(svc_fit PRIVATE kmlp::compiled)
