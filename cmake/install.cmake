include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/kmlp)

# This includes the sources of kmlp::compiled, which each user's build compiles.
install(DIRECTORY include/kmlp TYPE INCLUDE)
install(TARGETS kmlp EXPORT kmlp-targets)
install(EXPORT kmlp-targets NAMESPACE kmlp:: DESTINATION ${package_dir})

# A program written against one release works with every later one.
write_basic_package_version_file(kmlp-config-version.cmake COMPATIBILITY AnyNewerVersion
                                 ARCH_INDEPENDENT)
install(FILES cmake/kmlp-config.cmake cmake/compiled.cmake cmake/mpi.cmake
              ${PROJECT_BINARY_DIR}/kmlp-config-version.cmake
        DESTINATION ${package_dir})
install(FILES LICENSE TYPE DOC)
