find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19/cmake)
pkg_check_modules(SLEEF REQUIRED sleef)

# Linked statically, only the native back end is loaded, and the program starts in milliseconds.
llvm_map_components_to_libnames(llvm_libraries orcjit nativecodegen)
target_include_directories(libuq SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
# Kernels find SLEEF's functions by name at run time, so the linker must keep it although nothing refers to it.
target_link_libraries(libuq PRIVATE ${llvm_libraries} ${CMAKE_DL_LIBS}
                                    "-Wl,--push-state,--no-as-needed,-lsleef,--pop-state")

set_source_files_properties("${CMAKE_CURRENT_LIST_DIR}/lu_loops.cpp" PROPERTIES COMPILE_OPTIONS -ffp-contract=fast
                                                                                SKIP_UNITY_BUILD_INCLUSION ON)
