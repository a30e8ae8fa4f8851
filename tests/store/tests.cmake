# These tests write and read files as other programs would.
find_package(HDF5 REQUIRED COMPONENTS C CXX)
target_include_directories(test_store SYSTEM PRIVATE ${HDF5_INCLUDE_DIRS})
