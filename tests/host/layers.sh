#!/bin/bash
# The lint of includes, on a made-up tree with the project's own table.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# including FILE HEADER [SPELLING]: makes both, and the first includes the second.
including() {
	[ -e scripts ] || cp -r "$ROOT/scripts" .
	mkdir -p "$(dirname "$1")" "$(dirname "$2")"
	touch "$2"
	printf '#include <stdio.h>\n#include %s\n' "${3:-\"${2#harness/}\"}" >"$1"
}

refused() {
	including "$@"
	expect_exit 1 scripts/lint "$1"
	grep -q "^$1:2: .* may not include " err || fail "$1 may include $2"
}

accepted() {
	including "$@"
	expect_exit 0 scripts/lint-includes "$1"
}

test_an_include_against_the_direction_fails_the_lint() {
	refused harness/guest/exec/a.c harness/host/vm/b.h
	refused harness/guest/oracle/a.c triage/judge/b.h
	refused triage/pipeline/a.c harness/host/vm/b.h
	refused triage/pipeline/a.h harness/host/runner/b.h
	refused harness/host/campaign/a.c harness/cli/b.h
	refused harness/host/vm/a.c triage/store/b.h
	refused harness/host/vm/a.c harness/guest/world/b.h
	refused harness/base/a.c harness/scenario/b.h
	refused harness/ops/shared/a.c harness/host/generate/b.h
}

test_two_folders_cannot_include_each_other() {
	accepted harness/guest/exec/a.c harness/guest/oracle/b.h
	refused harness/guest/oracle/a.c harness/guest/exec/b.h
	accepted triage/report/a.c triage/store/b.h
	refused triage/store/a.c triage/report/b.h
}

test_another_spelling_of_the_path_does_not_help() {
	local spelling
	for spelling in '<host/vm/b.h>' '"harness/host/vm/b.h"' '"../../harness/host/vm/b.h"'; do
		refused triage/judge/a.c harness/host/vm/b.h "$spelling"
	done
}

test_a_new_folder_needs_a_row_unless_its_parent_has_one() {
	accepted harness/ops/new/a.c harness/base/b.h
	including harness/host/new/a.c harness/base/b.h
	expect_exit 1 scripts/lint harness/host/new/a.c
	contains err "has no row"
}

run_tests
