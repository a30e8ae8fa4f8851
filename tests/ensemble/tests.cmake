# The networks' reference solutions take millions of steps.
set_source_files_properties(ensemble/networks.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_UNITY_BUILD_INCLUSION ON)
