kmlp_find_json()

# The parts that hold no arithmetic share a translation unit, which compiles much faster.
add_library(kmlp_cli_front OBJECT main.cpp settings.cpp terminal.cpp describe.cpp figures.cpp learn.cpp serve.cpp)
target_link_libraries(kmlp_cli_front PUBLIC kmlp_example_support CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(kmlp_cli_front PRIVATE KMLP_VERSION="${PROJECT_VERSION}")
target_compile_options(kmlp_cli_front PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-O1>)
set_target_properties(kmlp_cli_front PROPERTIES UNITY_BUILD ON)

add_executable(kmlp_cli models_double.cpp models_float.cpp data.cpp)
target_link_libraries(kmlp_cli PRIVATE kmlp_cli_front)
set_target_properties(kmlp_cli PROPERTIES OUTPUT_NAME kmlp RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(KMLP_INSTALL)
  install(TARGETS kmlp_cli)
endif()
