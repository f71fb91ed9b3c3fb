#!/bin/bash
# docs/ops-coverage.md against the installed rdma-core and the ops that exist.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

PAGE=$ROOT/docs/ops-coverage.md

installed_functions() {
	local library
	printf '#include <%s>\n' infiniband/verbs.h rdma/rdma_verbs.h rdma/rsocket.h |
		gcc -xc - -fsyntax-only -aux-info declarations
	grep -E '/(infiniband|rdma)/' declarations | sed -E 's|^/\*[^*]*\*/ ||; s/ \(.*//; s/.*[ *]//'
	for library in libibverbs.so librdmacm.so; do
		nm -D --defined-only "$(gcc -print-file-name=$library)" |
			awk '$2 == "T" && $3 !~ /PRIVATE/ { sub(/@.*/, "", $3); print $3 }'
	done
}

# names COLUMN: prints the names in that column, for the rows on standard input that are filled in.
names() {
	# shellcheck disable=SC2016 # The backquotes are Markdown's.
	awk -F'|' -v column="$1" '/^\| `/ && $3 ~ /[a-z]/ { print $(column + 1) }' |
		grep -oP '`\K\w+(?=`)' | sort -u
}

# unexplained PAGE
unexplained() {
	installed_functions | sort -u >installed
	comm -23 installed <(names 1 <"$1")
}

# unknown_ops PAGE
unknown_ops() {
	rxefuzz 0 ops --json
	comm -23 <(sed '/^## Without an op/,$d' "$1" | names 2) <(jq -r .op out | sort)
}

test_every_installed_function_is_explained() {
	unexplained "$PAGE" >missing
	[ ! -s missing ] || fail "$PAGE does not explain: $(xargs <missing)"
}

test_every_op_on_the_page_exists() {
	unknown_ops "$PAGE" >unknown
	[ ! -s unknown ] || fail "$PAGE names ops that do not exist: $(xargs <unknown)"
}

test_every_function_said_to_be_called_is_in_the_source_of_the_ops() {
	local function
	sed '/^## Called by a function/,$d' "$PAGE" | names 1 >called
	contains called ibv_wr_abort
	cat "$ROOT"/harness/ops/*.[ch] "$ROOT"/harness/ops/shared/*.c | grep -v '^OP(' >source
	while read -r function; do
		grep -qw "$function" source || fail "no op calls $function"
	done < <(grep -vx ibv_wr_flush called)
}

test_a_missing_row_and_an_invented_op_are_noticed() {
	# shellcheck disable=SC2016 # The backquotes are Markdown's.
	sed -E '/^\| `(ibv_post_send|ibv_register_driver|rpoll)`/d; s/, `ibv_register_driver`//
		s/\| `ibv_alloc_pd` \|$/| `ibv_make_pd` |/' "$PAGE" >page
	[ "$(unexplained page | xargs)" = "ibv_post_send ibv_register_driver rpoll" ]
	[ "$(unknown_ops page)" = ibv_make_pd ]
}

run_tests
