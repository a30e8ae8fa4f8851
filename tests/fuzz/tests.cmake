# Never built here (tests/fuzz/run does that). The target gives clang-tidy the harnesses' compile commands.
file(GLOB harnesses CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/*_fuzz.cpp")
add_library(fuzz_harnesses OBJECT EXCLUDE_FROM_ALL ${harnesses})
target_link_libraries(fuzz_harnesses PRIVATE uq_internal)
