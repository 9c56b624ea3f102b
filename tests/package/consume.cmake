# Builds and runs the project in consumer/, which gets kmlp by the route ROUTE.
set(work ${WORK_DIR}/${ROUTE})
file(REMOVE_RECURSE ${work})

function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

if(NOT Eigen3_DIR)  # Eigen was fetched: present that copy as a package.
  set(Eigen3_DIR ${work}/eigen)
  file(WRITE ${Eigen3_DIR}/Eigen3Config.cmake "add_library(Eigen3::Eigen INTERFACE IMPORTED)
       target_include_directories(Eigen3::Eigen INTERFACE \"${EIGEN_INCLUDE}\")")
endif()
set(common -DCMAKE_CXX_COMPILER=${COMPILER} -DEigen3_DIR=${Eigen3_DIR})

if(ROUTE STREQUAL "find_package")
  run(${CMAKE_COMMAND} -S ${SOURCE_DIR} -B ${work}/kmlp ${common} -DKMLP_BUILD_TESTS=OFF
      -DKMLP_BUILD_EXAMPLES=OFF)
  run(${CMAKE_COMMAND} --install ${work}/kmlp --prefix ${work}/prefix)
  set(location -DCMAKE_PREFIX_PATH=${work}/prefix)
elseif(ROUTE STREQUAL "add_subdirectory")
  set(location -DKMLP_LOCATION=${SOURCE_DIR})
else()
  # A repository of the files as they are now, committed or not.
  file(COPY ${SOURCE_DIR}/CMakeLists.txt ${SOURCE_DIR}/cmake ${SOURCE_DIR}/include
       DESTINATION ${work}/repository)
  set(git git -C ${work}/repository -c user.name=test -c user.email=test@example.org
      -c commit.gpgsign=false -c init.defaultBranch=main)
  run(${git} init --quiet)
  run(${git} add --all)
  run(${git} commit --quiet --message snapshot)
  set(location -DKMLP_LOCATION=file://${work}/repository)
endif()

run(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR}/consumer -B ${work}/consumer ${common}
    -DROUTE=${ROUTE} ${location})
run(${CMAKE_COMMAND} --build ${work}/consumer)
run(${work}/consumer/consumer)
