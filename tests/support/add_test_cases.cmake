# Read by ctest each time that it starts.

# Gives each test case of a program an entry, named "FOLDER: CASE". The tags [.slow] and [long] become labels.
function(add_test_cases folder program)
  execute_process(COMMAND "${program}" --list-for-ctest OUTPUT_VARIABLE calls RESULT_VARIABLE status)
  if(status EQUAL 0)
    cmake_language(EVAL CODE "${calls}")
  else()
    add_test("${folder}" "${program}" --list-for-ctest)  # Not built, or broken: this entry fails and says which.
  endif()
endfunction()

# main.cpp prints the calls to this.
function(add_test_case name filter labels skip_status)
  add_test("${folder}: ${name}" "${program}" "${filter}")
  set_tests_properties("${folder}: ${name}" PROPERTIES LABELS "${labels}" SKIP_RETURN_CODE ${skip_status})
endfunction()
