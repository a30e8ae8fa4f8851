find_package(tomlplusplus REQUIRED)
target_link_libraries(libuq PRIVATE tomlplusplus::tomlplusplus)
