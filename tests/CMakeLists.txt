pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*.c)
foreach(source IN LISTS unit_tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(test_${name} ${source})
  target_compile_definitions(test_${name} PRIVATE TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(test_${name} host common op_rows PkgConfig::CMOCKA)
  # cmocka 2 deprecates assertions whose replacements cmocka 1 lacks.
  target_compile_options(test_${name} PRIVATE -Wno-deprecated-declarations)
  target_link_options(test_${name} PRIVATE -fsanitize=leak)
  add_test(NAME unit/${name} COMMAND test_${name})
  set_tests_properties(unit/${name} PROPERTIES LABELS unit TIMEOUT 300)
endforeach()
target_sources(test_kernel_shapes PRIVATE ../harness/guest/kcore/shape.c)
target_link_libraries(test_kernel_shapes PkgConfig::GUEST)

# host: needs no guest. guest: on the distribution's kernel. full: slow, or builds kernels.
foreach(suite host guest full)
  file(GLOB scripts CONFIGURE_DEPENDS ${suite}/*.sh)
  foreach(script IN LISTS scripts)
    get_filename_component(name ${script} NAME_WE)
    add_test(NAME ${suite}/${name} COMMAND bash ${script})
    set_tests_properties(${suite}/${name} PROPERTIES
      LABELS ${suite} ENVIRONMENT RXEFUZZ_BUILD=${PROJECT_BINARY_DIR} TIMEOUT 900)
    if(suite STREQUAL full)
      set_tests_properties(${suite}/${name} PROPERTIES TIMEOUT 14400 RUN_SERIAL ON)
    endif()
  endforeach()
endforeach()

# Only full/parsers.sh builds it, with clang and the sanitizers.
add_executable(fuzz-parsers EXCLUDE_FROM_ALL parsers/targets.c)
target_link_libraries(fuzz-parsers host common op_rows)
target_link_options(fuzz-parsers PRIVATE -fsanitize=fuzzer)

add_subdirectory(tools)
