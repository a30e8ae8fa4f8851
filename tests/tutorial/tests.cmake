add_test(NAME tutorial COMMAND "${CMAKE_CURRENT_LIST_DIR}/check" "$<TARGET_FILE:uq>" "${PROJECT_SOURCE_DIR}/docs/tutorial.md")
