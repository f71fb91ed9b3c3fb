
# rxefuzz: coverage, and the debug information behind BTF and source lines.
subdir-ccflags-y += -fsanitize-coverage=trace-pc -g -fdebug-prefix-map=$(CURDIR)=.
