find_sources(watch_sources harness/watch/host)
target_sources(host PRIVATE ${watch_sources})

# Loaded into every watched process, so it needs nothing but the C library.
find_sources(preload_sources harness/watch/preload)
add_library(rxefuzz-watch MODULE ${preload_sources})
set(preload_versions ${CMAKE_CURRENT_LIST_DIR}/preload/versions.map)
set_target_properties(rxefuzz-watch PROPERTIES
  C_VISIBILITY_PRESET hidden LINK_DEPENDS ${preload_versions})
# A wrapper that jumped to the real function would lose its stack frame.
target_compile_options(rxefuzz-watch PRIVATE -fno-optimize-sibling-calls -fno-builtin -fno-lto)
target_link_options(rxefuzz-watch PRIVATE
  -static-libgcc -Wl,-z,now -Wl,-z,defs -Wl,--version-script=${preload_versions})
check_strictly(rxefuzz-watch)
add_dependencies(rxefuzz rxefuzz-watch)
