# Compiles every C++ snippet of the README and docs/. A snippet is the body of a function, unless it
# starts with a doc comment or has a main(). Those of the tutorial continue each other, and so share
# one function. With HEADER_ONLY, it compiles them and every public name without kmlp::compiled.
file(GLOB pages ${SOURCE_DIR}/README.md ${SOURCE_DIR}/docs/*.md)
set(includes "#include <iostream>\n#include <kmlp/kmlp.hpp>\n#include <thread>\n")
set(flags -std=c++20 -fsyntax-only -Wno-return-type -I${SOURCE_DIR}/include -isystem ${EIGEN_INCLUDE})
if(HEADER_ONLY)
  file(GLOB names ${CMAKE_CURRENT_LIST_DIR}/*_names.cpp)
  foreach(file IN LISTS names)
    string(APPEND includes "#include \"${file}\"\n")
  endforeach()
else()
  list(APPEND flags -DKMLP_COMPILED)
endif()
set(code [[
namespace manual {
using namespace kmlp;
// What the snippets take as given.
extern Dataset data;
extern RowMatrix<double> X, T;
extern ColumnVector<double> y;
extern std::vector<std::string> sequences;
extern std::vector<int> labels;
]])
set(count 0)
foreach(page IN LISTS pages)
  file(READ ${page} rest)
  while(rest MATCHES "```cpp\n([^`]*)```(.*)")
    set(snippet "${CMAKE_MATCH_1}")
    set(rest "${CMAKE_MATCH_2}")
    if(snippet MATCHES "kmlp/mpi" AND NOT MPI_INCLUDE)
      continue()
    endif()
    math(EXPR count "${count} + 1")
    string(REGEX MATCHALL "#include <[^>]*>\n" own "${snippet}")
    string(APPEND includes ${own})
    string(REGEX REPLACE "#include <[^>]*>" "" snippet "${snippet}")
    set(snippet "#line 1 \"${page}, snippet ${count}\"\n${snippet}")
    if(snippet MATCHES "\"\n///|int main")
      string(APPEND code "namespace snippet_${count} {\n${snippet}}\n")
    elseif(page MATCHES "tutorial.md$")
      string(APPEND tutorial "${snippet}")
    else()
      string(APPEND code "void snippet_${count}() {\n${snippet}}\n")
    endif()
  endwhile()
  if(rest MATCHES "```cpp")
    message(SEND_ERROR "${page} has a snippet that was not read")
  endif()
endforeach()

file(WRITE ${WORK_DIR}/snippets.cpp "${includes}${code}void tutorial() {\n${tutorial}}\n}\n")
if(MPI_INCLUDE)
  list(APPEND flags -isystem ${MPI_INCLUDE})
endif()
execute_process(COMMAND ${COMPILER} ${flags} ${WORK_DIR}/snippets.cpp COMMAND_ERROR_IS_FATAL ANY)
