if(TARGET uq_mpi)
  add_test(NAME cluster COMMAND "${CMAKE_CURRENT_LIST_DIR}/check" "$<TARGET_FILE:uq>" "${MPIEXEC_EXECUTABLE}" "${PROJECT_SOURCE_DIR}")
  set_tests_properties(cluster PROPERTIES LABELS cluster TIMEOUT 120 RUN_SERIAL ON)
endif()
