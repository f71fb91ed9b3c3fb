# Sets VARIABLE to an assembly file with a hidden trampoline for each public function of the
# library NAME. harness/guest/runtime/library.c fills in the slots through which they jump.
function(make_trampolines variable name)
  find_library(${name}_path ${name} REQUIRED)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${${name}_path}")
  execute_process(COMMAND ${CMAKE_NM} -D --defined-only "${${name}_path}"
    OUTPUT_VARIABLE exports COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL " T [A-Za-z0-9_]+@@[A-Z]+_[0-9]" functions "${exports}")
  list(TRANSFORM functions REPLACE " T (.*)@@.*" "\\1")

  set(text ".section .note.GNU-stack,\"\",@progbits\n")
  string(APPEND text ".data\n.balign 8\n.globl lib${name}_slots\nlib${name}_slots:\n")
  foreach(function IN LISTS functions)
    string(APPEND text
      ".section .rodata\n1: .string \"${function}\"\n"
      ".data\n2: .quad 0, 1b\n"
      ".text\n.globl ${function}\n.hidden ${function}\n${function}: jmp *2b(%rip)\n")
  endforeach()
  string(APPEND text ".data\n.quad 0, 0\n")

  set(path "${PROJECT_BINARY_DIR}/lib${name}_trampolines.S")
  file(GENERATE OUTPUT "${path}" CONTENT "${text}")
  set(${variable} "${path}" PARENT_SCOPE)
endfunction()
