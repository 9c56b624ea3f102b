# A header may include its own layer's folder and the folders of lower layers. A folder's `detail`
# subfolder belongs to it.
cmake_minimum_required(VERSION 3.21)

set(layers
    "core detail/util"
    "detail/simd detail/stream"
    "kernels detail/linalg"
    "detail/model"
    "detail/gram"
    "extend"
    "neural svm classification clustering regression decomposition preprocessing"
    "ensemble detail/uncertainty"
    "io"
    "selection"
    "mpi")
set(level 0)
foreach(layer IN LISTS layers)
  string(REPLACE " " ";" folders "${layer}")
  foreach(folder IN LISTS folders)
    set(level_of_${folder} ${level})
  endforeach()
  math(EXPR level "${level} + 1")
endforeach()

function(folder_of path result)
  string(REGEX MATCH "^(detail/)?[a-z]+" folder "${path}")
  # The public basics and the utilities that they are written with include each other.
  string(REPLACE "detail/util" "core" folder "${folder}")
  if(NOT DEFINED level_of_${folder})
    message(FATAL_ERROR "${path} is in no layer")
  endif()
  set(${result} ${folder} PARENT_SCOPE)
endfunction()

set(root ${SOURCE_DIR}/include/kmlp)
file(GLOB_RECURSE headers RELATIVE ${root} ${root}/*.hpp ${root}/*.ipp)
# These two only pass on the names of other headers.
list(REMOVE_ITEM headers kmlp.hpp core/lottery.hpp)
list(FILTER headers EXCLUDE REGEX "^compiled/")  # The library's own files are above all layers.
foreach(header IN LISTS headers)
  folder_of(${header} own)
  file(STRINGS ${root}/${header} includes REGEX "^#include <kmlp/")
  foreach(line IN LISTS includes)
    string(REGEX REPLACE "^#include <kmlp/" "" included "${line}")
    folder_of("${included}" other)
    if(NOT other STREQUAL own AND NOT level_of_${other} LESS level_of_${own})
      message(SEND_ERROR "${header} breaks the layers: ${line}")
    endif()
  endforeach()
endforeach()
