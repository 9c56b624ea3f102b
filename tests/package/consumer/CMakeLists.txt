cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)

if(ROUTE STREQUAL "find_package")
  find_package(kmlp 0.1 CONFIG REQUIRED)
elseif(ROUTE STREQUAL "add_subdirectory")
  add_subdirectory(${KMLP_LOCATION} kmlp)
else()
  include(FetchContent)
  FetchContent_Declare(kmlp GIT_REPOSITORY ${KMLP_LOCATION} GIT_TAG origin/main)
  FetchContent_MakeAvailable(kmlp)
endif()

if(TARGET kmlp_program)
  message(FATAL_ERROR "kmlp's tests and examples must not be built inside another project")
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE kmlp::kmlp)
