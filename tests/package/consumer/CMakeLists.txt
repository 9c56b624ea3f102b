cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)

if(ROUTE STREQUAL "find_package")
  add_subdirectory(nested)
  find_package(kmlp 0.1 CONFIG REQUIRED)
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

add_executable(header_only header_only.cpp)
target_link_libraries(header_only PRIVATE kmlp::kmlp)

add_library(shared SHARED EXCLUDE_FROM_ALL shared.cpp)
target_link_libraries(shared PRIVATE kmlp::compiled)
add_executable(compiled EXCLUDE_FROM_ALL compiled.cpp)
target_link_libraries(compiled PRIVATE shared)

add_library(exported INTERFACE)
target_link_libraries(exported INTERFACE kmlp::compiled)
install(TARGETS exported EXPORT consumer-targets)
install(EXPORT consumer-targets DESTINATION cmake COMPONENT package)

# The rest saves the test from compiling the whole library again. The target must list all of the
# library's files, but it compiles a probe of its flags in their place, and takes their objects
# from the archive that kmlp's own build made.
get_target_property(units kmlp_compiled SOURCES)
list(FILTER units EXCLUDE REGEX "/loops/")  # Whether it has these depends on the flags.
list(LENGTH units count)
if(NOT count EQUAL UNIT_COUNT)
  message(FATAL_ERROR "kmlp::compiled should have ${UNIT_COUNT} files, but has ${units}")
endif()
set_target_properties(kmlp_compiled PROPERTIES SOURCES ${CMAKE_CURRENT_SOURCE_DIR}/probe.cpp)
target_link_libraries(kmlp_compiled PRIVATE ${PREBUILT})

# Only an install can lack a file. So this route includes every header, fits a model, and compiles
# one of the installed files with the precompiled header.
if(ROUTE STREQUAL "find_package")
  target_compile_definitions(header_only PRIVATE WHOLE_LIBRARY)
  target_compile_definitions(shared PRIVATE WHOLE_LIBRARY)
  list(FILTER units INCLUDE REGEX "/prefix/include/kmlp/compiled/core.cpp$")
  target_sources(kmlp_compiled PRIVATE "${units}")
else()
  set_target_properties(kmlp_compiled PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
endif()
