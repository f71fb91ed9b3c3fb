# Sets LIBFUZZER to libFuzzer's archive. -DLIBFUZZER=FILE names another.
find_program(CLANG clang)
if(CLANG)
  execute_process(COMMAND ${CLANG} -print-resource-dir
    OUTPUT_VARIABLE clang_resources OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
# The runtime can be installed without the compiler.
file(GLOB resource_folders /usr/lib*/clang/* /usr/lib*/llvm*/lib*/clang/* /usr/local/lib*/clang/*)
set(libfuzzer_folders)
foreach(folder IN LISTS clang_resources resource_folders)
  file(GLOB found ${folder}/lib/linux ${folder}/lib/x86_64-*)
  list(APPEND libfuzzer_folders ${found})
endforeach()
find_library(LIBFUZZER NAMES clang_rt.fuzzer_no_main-x86_64 clang_rt.fuzzer_no_main
  NAMES_PER_DIR HINTS ${libfuzzer_folders})
if(NOT LIBFUZZER)
  message(FATAL_ERROR "libFuzzer was not found. Install compiler-rt (Debian: libclang-rt-dev), "
    "or pass -DLIBFUZZER=/path/to/libclang_rt.fuzzer_no_main.a")
endif()
