# Builds and runs the project in consumer/, which gets kmlp by the route ROUTE.
set(work ${WORK_DIR}/${ROUTE})
file(REMOVE_RECURSE ${work})

function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

if(NOT Eigen3_DIR)  # Eigen was fetched: present that copy as a package.
  set(Eigen3_DIR ${work}/eigen)
  file(WRITE ${Eigen3_DIR}/Eigen3Config.cmake "if(NOT TARGET Eigen3::Eigen)
       add_library(Eigen3::Eigen INTERFACE IMPORTED)
       target_include_directories(Eigen3::Eigen INTERFACE \"${EIGEN_INCLUDE}\")
       endif()")
endif()
set(common -DCMAKE_CXX_COMPILER=${COMPILER} -DEigen3_DIR=${Eigen3_DIR} -DCMAKE_CXX_FLAGS=${FLAGS})

# The routes also differ in their build types, none of which optimises.
if(ROUTE STREQUAL "find_package")
  # The command is configured but not built, and the install must do without it.
  run(${CMAKE_COMMAND} -S ${SOURCE_DIR} -B ${work}/kmlp ${common} -DKMLP_BUILD_TESTS=OFF
      -DKMLP_MPI=OFF)
  run(${CMAKE_COMMAND} --install ${work}/kmlp --prefix ${work}/first-prefix)
  file(RENAME ${work}/first-prefix ${work}/prefix)
  file(GLOB_RECURSE binaries ${work}/prefix/bin/* ${work}/prefix/*.a ${work}/prefix/*.so)
  if(binaries)
    message(FATAL_ERROR "The install holds binaries: ${binaries}")
  endif()
  set(settings -DCMAKE_PREFIX_PATH=${work}/prefix -DCMAKE_BUILD_TYPE=Debug)
elseif(ROUTE STREQUAL "add_subdirectory")
  set(settings -DKMLP_LOCATION=${SOURCE_DIR} -DCMAKE_BUILD_TYPE= -DKMLP_MPI=OFF)
else()
  # A repository of the files as they are now, committed or not.
  file(COPY ${SOURCE_DIR}/CMakeLists.txt ${SOURCE_DIR}/cmake ${SOURCE_DIR}/include
       DESTINATION ${work}/repository)
  set(git git -C ${work}/repository -c user.name=test -c user.email=test@example.org
      -c commit.gpgsign=false -c init.defaultBranch=main)
  run(${git} init --quiet)
  run(${git} add --all)
  run(${git} commit --quiet --message snapshot)
  set(settings -DKMLP_LOCATION=file://${work}/repository -DCMAKE_BUILD_TYPE=Debug -DKMLP_MPI=OFF)
endif()

file(GLOB units ${SOURCE_DIR}/include/kmlp/compiled/*.cpp)
list(LENGTH units unit_count)
set(build ${work}/consumer)
run(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR}/consumer -B ${build} ${common} ${settings}
    -DROUTE=${ROUTE} -DPREBUILT=${PREBUILT} -DUNIT_COUNT=${unit_count})

run(${CMAKE_COMMAND} --build ${build})
run(${build}/header_only)
file(GLOB_RECURSE objects ${build}/*.o ${build}/*.gch ${build}/*.pch)
list(FILTER objects INCLUDE REGEX "/kmlp_compiled.dir/")
if(objects)
  message(FATAL_ERROR "kmlp::compiled was built, although nothing linked it: ${objects}")
endif()

run(${CMAKE_COMMAND} --build ${build} --target compiled)
run(${build}/compiled)

# The consumer's own export must name the target that find_package(kmlp) provides.
run(${CMAKE_COMMAND} --install ${build} --prefix ${work}/consumer-prefix --component package)
file(READ ${work}/consumer-prefix/cmake/consumer-targets.cmake exported)
if(NOT exported MATCHES "INTERFACE_LINK_LIBRARIES \"kmlp::compiled\"")
  message(FATAL_ERROR "The export does not name kmlp::compiled:\n${exported}")
endif()
