# Stands for a dependency that looks for kmlp before the project itself does.
find_package(kmlp CONFIG REQUIRED)
