function(expect_error case words)
  execute_process(COMMAND ${COMPILER} -std=c++20 -fsyntax-only -D${case} -I${SOURCE_DIR}/include
                  -isystem ${EIGEN_INCLUDE} ${CMAKE_CURRENT_LIST_DIR}/misuse.cpp
                  ERROR_VARIABLE output)
  string(REGEX MATCHALL "\n" lines "${output}")
  list(LENGTH lines count)
  string(REGEX MATCH "error[^\n]*" first_error "${output}")
  if(NOT first_error MATCHES "${words}" OR count GREATER 25)
    message(SEND_ERROR "${case}: expected a short error with '${words}', but got:\n${output}")
  endif()
endfunction()

expect_error(NO_VALUE "lacks a const member value")
expect_error(NO_GRADIENT "lacks a const member weight_gradient")
expect_error(WRONG_DECIDE "decide must be static, and take")
