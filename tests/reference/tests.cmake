# The plain integration takes ten million steps.
set_source_files_properties(reference/plain_swingup.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_UNITY_BUILD_INCLUSION ON)
