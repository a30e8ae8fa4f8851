# These tests read results.h5 as other programs would.
find_package(HDF5 REQUIRED COMPONENTS C CXX)
target_include_directories(test_cli SYSTEM PRIVATE ${HDF5_INCLUDE_DIRS})
add_dependencies(test_cli uq)
