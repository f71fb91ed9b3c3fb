#!/bin/bash
# Scenarios that were pasted from C, mail, Markdown, a diff or the output of repro.
# shellcheck source=tests/lib.sh
# shellcheck disable=SC2016,SC2001 # The backquotes are Markdown's, and sed edits each line.
. "$(dirname "$0")/../lib.sh"

MEANT='ctx = ibv_open_device(dev=0)
ok = ibv_alloc_pd(ctx)
index = ibv_reg_mr(ok, length=255, access=local_write|remote_read) fail(alloc=1)
id = rdma_create_id()
rdma_bind_addr(id, addr=none)'

RESULTS='    3  ok           ctx = ibv_open_device(dev=0)
    4  timeout      ok = ibv_alloc_pd(ctx)  # came: rejected
    5  ENOMEM       index = ibv_reg_mr(ok, length=255, access=local_write|remote_read) fail(alloc=1)  # fired: calloc in ibv_reg_mr
    6  skipped      id = rdma_create_id()
10000  -            rdma_bind_addr(id, addr=none)'

REPORT='
------------[ cut here ]------------
DEBUG_LOCKS_WARN_ON(lock->magic != lock)
       lock(&id_priv->handler_mutex);
 rdma_destroy_id+0x12/0x30 [rdma_cm] /* never closed

8ef595270a1b2c3d  ibv_reg_mr leaks after calloc fails
  leak, blamed on the library; seen in 1 of 1 runs
  bug     8ef59527
  leaked  1 pool:mr, made by ibv_reg_mr (line 5)
  -       a line of a later version

leak.rxe: finding'

# reads TEXT
reads() {
	printf '%s\n' "$1" >pasted.rxe
	rxefuzz 0 fmt pasted.rxe
	[ "$(cat out)" = "$MEANT" ] || fail "misread: $1"
}

# reads_after SED_SCRIPT
reads_after() {
	[ "$(sed -E "$1" <<<"$MEANT")" != "$MEANT" ] || fail "changes nothing: $1"
	reads "$(sed -E "$1" <<<"$MEANT")"
}

# refused TEXT LINE CAUSE
refused() {
	printf '%s\n' "$1" >pasted.rxe
	rxefuzz 2 fmt pasted.rxe
	contains err "pasted.rxe:$2: "
	contains err "$3"
}

test_habits_of_c_are_read() {
	reads_after 's/$/;/'
	reads_after 's|$|; // why (not|'
	reads_after 's|\(|(/* a # b */|; 1s|^|/*\n * ibv_fork_init()\n */\n|'
	reads_after 's/create_id\(\)/create_id(NULL)/; s/none/NULL/'
	reads_after 's/create_id\(\)/create_id(channel=nullptr)/'
	refused 'ibv_alloc_pd(NULL)' 1 'ctx cannot be NULL'
	refused 'ibv_fork_init(); ibv_fork_init();' 1 'one call a line'
	refused $'ibv_fork_init()\n/* open\nibv_fork_init()' 2 "no '*/'"
	refused 'ibv_fork/**/_init()' 1 'is not an op'
}

test_a_handle_that_is_named_null_stays_one() {
	printf 'NULL = rdma_create_event_channel()\nrdma_create_id(NULL)\n' >named.rxe
	rxefuzz 0 fmt named.rxe
	cmp out named.rxe
}

test_a_file_without_calls_is_said_to_have_none() {
	: >empty.rxe
	rxefuzz 0 fmt empty.rxe
	contains err 'empty.rxe holds no call'
	refused $'```\n```' 2 'no call'
	refused '$ rxefuzz repro leak.rxe' 1 'no call'
}

test_wrapped_calls_are_joined() {
	reads_after 's/, /,\n/g'
	reads_after 's/[(,|=]/& # why\n\t/g'
	reads_after 's/[),|=]/\n&/g'
	reads_after 's/ fail/\nfail/'
	reads_after 's/ / \\\n/g'
	reads_after 's/, /,\n> /g; s/^/> /'
	refused $'\nctx = ibv_open_device(dev=0\nibv_alloc_pd(ctx)' 2 "expected ',' or ')'"
	refused $'rdma_getaddrinfo(port=74\n71)' 1 "expected ',' or ')'"
}

test_mail_and_markdown_are_read() {
	reads_after 's/^/> /'
	reads_after 's/^/>> > /; s/$/\n>/'
	reads_after 's/.*/`&`/'
	reads $'```text\n'"$MEANT"$'\n```'
	reads "$(cat -n <<<"$MEANT")"
	refused $'```\n'"$MEANT"$'\n```\n```\nibv_fork_init()\n```' 8 'second code block'
	refused $'Please try this:\n'"$MEANT" 1 "start it with '#'"
	refused "${MEANT//=/=3D}" 1 quoted-printable
}

test_unicode_spaces_are_spaces_and_other_characters_are_named() {
	reads_after 's/ /\xe2\x80\xaf/g'
	reads_after 's/ /\xe2\x80\x89\xe3\x80\x80/g; s/^/\xe2\x81\xa0/'
	reads_after 's/.*/\x1b[1;32m&\x1b[m\x1b[K/'
	refused $'ibv_open_device(dev=\xe2\x88\x921)' 1 'not ASCII'
	printf '\xff\xfei\0b' >half.rxe
	rxefuzz 2 fmt half.rxe
	contains err 'half.rxe: its UTF-16 is damaged'
}

test_a_diff_is_read_only_if_it_holds_the_whole_scenario() {
	reads_after 's/^/+/'
	printf '%s' "$MEANT" >new
	reads "$(printf 'diff --git a/x b/x\nnew file mode 100644\nindex 0000000..1234567\n'
		diff -u /dev/null new)"
	reads "$(diff -u /dev/null new | sed 's/^/> /')"
	sed 's/255/1/' new >old
	refused "$(diff -u old new)" 3 'apply it'
	refused $'+ibv_fork_init()\n-ibv_fork_init()' 2 'a diff removes'
}

test_what_repro_prints_reads_back() {
	reads "$RESULTS"
	reads "$RESULTS"$'\nleak.rxe: clean'
	reads "$RESULTS"$'\n\n==========\nBUG: KASAN: slab-use-after-free in cma_listen_handler'
	reads "$RESULTS"$'\n\n1234567890123456  a finding whose id has no letter'
	reads "$RESULTS"$'\noracles: all on\nmy leak (2).rxe: clean'
	reads $'$ rxefuzz repro leak.rxe\nrxefuzz: booting a guest\n'"$RESULTS"$'\n'"$REPORT"
	reads "$(sed 's/^/> /' <<<"$RESULTS"$'\n'"$REPORT")"
	reads "${RESULTS//, /,$'\n'}"$'\n'"$REPORT"
}

test_no_call_is_lost_in_the_output_of_repro() {
	refused "$RESULTS"$'\na.rxe: clean\n'"$RESULTS" 7 'which starts on line 6'
	refused "$RESULTS"$'\n'"$REPORT"$'\nrdma_listen(id)' 19 "after repro's report"
	refused "$RESULTS"$'\nrdma_lissen(id)' 6 "did you mean 'rdma_listen'"
	refused "$RESULTS"$'\n   11  ok           rdma_lis' 6 'rdma_lis'
	refused "$RESULTS"$'\n   11  maybe        rdma_listen(id)' 6 'maybe'
	refused 'leak.rxe: clean' 1 'is not an op'
}

test_names_can_be_used_again_under_thousands_of_closed_contexts() {
	{
		seq 2400 | sed 's/.*/ctx& = ibv_open_device(dev=0)\npd& = ibv_alloc_pd(ctx&)/'
		seq 2400 | sed 's/.*/ibv_close_device(ctx&)/'
		echo 'ctx1 = ibv_open_device(dev=0)'
		seq 2400 | sed 's/.*/pd& = ibv_alloc_pd(ctx1)/'
	} >long.rxe
	rxefuzz 0 fmt long.rxe
	cmp out long.rxe
}

run_tests
