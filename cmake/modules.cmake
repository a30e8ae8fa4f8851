# Gives a target the project's warnings. Contraction is off so that a result has the same bits on every code path.
function(uq_compile_options target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off
                                           $<$<BOOL:${UQ_WERROR}>:-Werror>)
  if(UQ_UNITY AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    target_compile_options(${target} PRIVATE -Wno-subobject-linkage)  # GCC takes an included source for a header.
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${UQ_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()

# Adds the sources of one folder to a target, as one compilation unit when UQ_UNITY is on.
function(uq_add_folder target folder)
  file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.cpp")
  cmake_path(GET folder FILENAME group)
  if(sources)
    target_sources(${target} PRIVATE ${sources})
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
  endif()
endfunction()
