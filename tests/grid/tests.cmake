# The rigs are integrated by the test itself, many thousands of times.
set_source_files_properties(grid/rigs.cpp PROPERTIES COMPILE_OPTIONS -O2)
