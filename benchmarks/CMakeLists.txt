kmlp_find_benchmark()
add_custom_target(kmlp_benchmarks)

function(kmlp_add_benchmark name)
  add_executable(bench_${name} ${name}.cpp)
  target_link_libraries(bench_${name} PRIVATE kmlp_program benchmark::benchmark)
  add_dependencies(kmlp_benchmarks bench_${name})
endfunction()

# A peer that is not installed is reported as missing.
function(kmlp_add_peer name peer header library)
  find_path(${peer}_INCLUDE ${header} PATH_SUFFIXES ${ARGN})
  find_library(${peer}_LIBRARY ${library})
  if(${peer}_INCLUDE AND ${peer}_LIBRARY)
    target_include_directories(bench_${name} SYSTEM PRIVATE ${${peer}_INCLUDE})
    target_link_libraries(bench_${name} PRIVATE ${${peer}_LIBRARY})
    target_compile_definitions(bench_${name} PRIVATE KMLP_HAVE_${peer})
  endif()
endfunction()

kmlp_add_benchmark(mlp)
kmlp_add_peer(mlp FANN floatfann.h floatfann)
kmlp_add_benchmark(dual)
kmlp_add_peer(dual LIBSVM svm.h svm libsvm)
