kmlp_find_json()

add_executable(kmlp_cli main.cpp compare.cpp data.cpp deploy.cpp describe.cpp explain.cpp figures.cpp
                        kernel_search.cpp learn.cpp models.cpp notes.cpp parameters.cpp prediction_table.cpp problem.cpp scorer.cpp
                        serve.cpp settings.cpp terminal.cpp wrappers.cpp)
target_link_libraries(kmlp_cli PRIVATE kmlp_example_support CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(kmlp_cli PRIVATE KMLP_VERSION="${PROJECT_VERSION}")
kmlp_optimize(kmlp_cli ${kmlp_glue_optimization})
# It compiles fastest as two translation units: the models, and all the rest.
set_target_properties(kmlp_cli PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(models.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(kmlp_cli PROPERTIES OUTPUT_NAME kmlp RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(KMLP_INSTALL)
  # The library can be installed without building the command.
  install(TARGETS kmlp_cli OPTIONAL)
endif()
