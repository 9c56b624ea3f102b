# Eigen allocates in another way with AVX than without, unless EIGEN_MAX_ALIGN_BYTES is set alike in
# all files. Such a program must not link, and the linker's message must name the flags.
file(MAKE_DIRECTORY ${WORK_DIR})

function(compile name)
  execute_process(COMMAND ${COMPILER} -std=c++20 -O2 ${ARGN} -I${SOURCE_DIR}/include
                  -isystem ${EIGEN_INCLUDE} -c ${CMAKE_CURRENT_LIST_DIR}/tiny.cpp
                  -o ${WORK_DIR}/${name}.o COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(expect_link_error first second)
  execute_process(COMMAND ${COMPILER} ${first}.o ${second}.o -o tiny WORKING_DIRECTORY ${WORK_DIR}
                  RESULT_VARIABLE status ERROR_VARIABLE output)
  if(status EQUAL 0 OR NOT output MATCHES "same_march_or_mavx_flags[a-z_]*EIGEN_MAX_ALIGN_BYTES_64")
    message(SEND_ERROR "${first} with ${second}: expected an error that names the flags, but got:\n${output}")
  endif()
endfunction()

compile(plain -mno-avx)
compile(avx2 -mavx2 -mfma -mno-avx512f)
expect_link_error(plain avx2)
expect_link_error(avx2 plain)
