add_executable(bury bury.c)
target_link_libraries(bury host common op_rows)

# The agent, with a layer that breaks rdma-core. A test puts a copy of rxefuzz beside it.
add_executable(mutating-agent mutate_library.c $<TARGET_OBJECTS:rxefuzz-agent>)
target_link_libraries(mutating-agent $<TARGET_PROPERTY:rxefuzz-agent,LINK_LIBRARIES> common ops)
target_link_options(mutating-agent PRIVATE $<TARGET_PROPERTY:rxefuzz-agent,LINK_OPTIONS>)
set_target_properties(mutating-agent PROPERTIES ENABLE_EXPORTS ON)
