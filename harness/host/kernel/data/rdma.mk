
# rxefuzz: coverage, and the debug information behind BTF and source lines.
subdir-ccflags-y += -fsanitize-coverage=trace-pc -g -fdebug-prefix-map=$(CURDIR)=.
# rxefuzz: scheduling points.
subdir-ccflags-y += -include $(srctree)/mm/rxefuzz/hooks.h
# rxefuzz: the memory profile has switched this off for the rest of the kernel.
export KASAN_SANITIZE := y
