# What the ops' bodies share calls rdma-core, so only the guest links it.
find_sources(shared_op_sources harness/ops/shared)
target_sources(ops PRIVATE ${shared_op_sources})

# `rxefuzz export` copies the ops' own text into a reproducer, so the host carries that text.
file(GLOB carried CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
  harness/ops/*.[ch] harness/ops/shared/*.[ch] triage/export/kit/*.c harness/base/util.h harness/guest/world/*.h
  harness/scenario/address.h harness/scenario/network.h
  harness/wire/probe_abi.h inject/syscall.c inject/packet_relay.[ch]
  harness/guest/world/change.c harness/guest/world/netlink.c harness/guest/world/rnbd.c)
set(embeds "")
set(rows "")
foreach(path IN LISTS carried)
  string(MAKE_C_IDENTIFIER ${path} symbol)
  string(APPEND embeds "EMBED(${symbol}, \"${path}\");\n")
  string(APPEND rows "\t{ \"${path}\", ${symbol} },\n")
endforeach()

find_library(rdmacm_path rdmacm REQUIRED)
execute_process(COMMAND ${CMAKE_NM} -D --defined-only "${rdmacm_path}"
  OUTPUT_VARIABLE exports COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " T [A-Za-z0-9_]+" functions "${exports}")
list(TRANSFORM functions REPLACE " T " "")
list(JOIN functions " " functions)

set(carrier ${PROJECT_BINARY_DIR}/carried_sources.c)
file(GENERATE OUTPUT ${carrier} CONTENT "#include \"base/embed.h\"
#include \"triage/export/source.h\"

${embeds}
const struct carried_source carried_sources[] = {
${rows}\t{ 0 }
};
const char librdmacm_functions[] = \" ${functions} \";
")
list(TRANSFORM carried PREPEND ${PROJECT_SOURCE_DIR}/)
set_source_files_properties(${carrier} PROPERTIES OBJECT_DEPENDS "${carried}")
target_sources(host PRIVATE ${carrier})
