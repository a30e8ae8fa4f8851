find_package(benchmark REQUIRED)

add_executable(uq_benchmarks)
uq_compile_options(uq_benchmarks)
uq_add_folder(uq_benchmarks "${CMAKE_CURRENT_SOURCE_DIR}/inner")
target_compile_definitions(uq_benchmarks PRIVATE UQ_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(uq_benchmarks PRIVATE uq_internal benchmark::benchmark_main)

add_executable(uq_one_machine)
uq_compile_options(uq_one_machine)
uq_add_folder(uq_one_machine "${CMAKE_CURRENT_SOURCE_DIR}/alone")
target_link_libraries(uq_one_machine PRIVATE uq_internal)

# Listed here so that the linter has their compile commands.
add_subdirectory(native EXCLUDE_FROM_ALL)
