# The scripts of the same names build these, next to the agent that their guests need.
foreach(name minimize speed)
  add_executable(bench-${name} EXCLUDE_FROM_ALL ${name}.c)
  set_target_properties(bench-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_link_libraries(bench-${name} host common op_rows)
  check_strictly(bench-${name})
endforeach()
