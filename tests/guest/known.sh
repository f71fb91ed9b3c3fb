#!/bin/bash
# "Known" means that very bug, and each bug is one finding.
# shellcheck source=tests/verdict_lib.sh
. "$(dirname "$0")/../verdict_lib.sh"

KNOWN=$ROOT/corpus/known
LEAK=$KNOWN/create-qp-own-recv-cq.rxe

test_a_listed_bug_says_so_and_only_the_list_accepts_it() {
	rxefuzz 1 repro "$LEAK"
	contains out "listed in docs/bugs.md as create-qp-own-recv-cq"
	rxefuzz 0 repro --json --known "$KNOWN" "$LEAK"
	json '.fixed == [] and [.findings[] | [.id, .known, .listed_as]] ==
		[["8ef595276aa20929", true, "create-qp-own-recv-cq"]]'
	rxefuzz 1 repro --finding 8ef59527 --known "$KNOWN" "$LEAK"
}

test_a_list_can_name_a_bugs_key_or_a_scenario() {
	printf 'ctx = ibv_open_device()\npd = ibv_alloc_pd(ctx)\nforget(pd)\n' >ours.rxe
	sed 's/^forget.*/ibv_create_cq(ctx)\n&/' ours.rxe >longer.rxe
	rxefuzz 1 repro --json "$LEAK"
	printf '%s\n' "$(jq -r '.findings[0].bug' out)" 'ours.rxe # ours' >list
	rxefuzz 0 repro --json --known list "$LEAK" longer.rxe
	json '.findings[0].known'
	rxefuzz 1 repro --known list "$ROOT/corpus/forget-ah.rxe"
}

test_a_leak_before_an_unload_is_not_taken_for_the_unloads() {
	{
		echo 'lib = dlopen(name=librdmacm)'
		grep -v '^#' "$LEAK"
		printf '%s\n' 'rdma_destroy_qp(id)' 'ibv_destroy_cq(cq)' 'rdma_destroy_id(id)' \
			'rdma_destroy_event_channel(ch)' 'dlclose(lib)'
	} >both.rxe
	rxefuzz 1 repro --json both.rxe
	json '[.findings[].listed_as] | sort == ["create-qp-own-recv-cq", "reload"]'
}

test_a_known_title_without_the_trigger_is_another_bug() {
	printf 'sock = rsocket()\nrsetsockopt(sock)\n' >option.rxe
	# A program may not run the hlt instruction, and gets SIGSEGV for it.
	break_on_disk broken rsetsockopt '\xf4'
	rxefuzz 1 repro --json --known "$KNOWN" --rdma-core broken option.rxe
	json '[.findings[] | [.title, .known, .listed_as]] == [["SIGSEGV in rsetsockopt", null, null]]'
	rxefuzz 0 repro --json --known "$KNOWN" "$KNOWN/reuseaddr-no-device.rxe"
	json '[.findings[].title] == ["SIGSEGV in rsetsockopt"]'
}

test_an_entry_that_no_longer_reproduces_is_fixed_and_accepts_nothing() {
	cat >mended.rxe <<-'EOF'
		# Expected: "pd from ibv_alloc_pd is never freed"
		# Trigger: ibv_alloc_pd
		ctx = ibv_open_device()
		pd = ibv_alloc_pd(ctx)
	EOF
	{ cat mended.rxe && echo 'forget(pd)'; } >leak.rxe
	echo mended.rxe >list
	rxefuzz 1 repro --json --known list leak.rxe
	json '.fixed == ["mended.rxe"] and (.findings[0].known | not)'
	rxefuzz 0 repro --known list mended.rxe
	contains out "fixed: mended.rxe"
}

test_a_second_bug_behind_a_known_one_with_the_same_title_is_reported() {
	cat >listed.rxe <<-'EOF'
		# Expected: "pd from ibv_alloc_pd is never freed"
		# Trigger: ctx = ibv_open_device(dev=1); pd = ibv_alloc_pd(ctx); forget(pd)
		ctx = ibv_open_device(dev=1)
		pd = ibv_alloc_pd(ctx)
		forget(pd)
	EOF
	{ cat listed.rxe && printf 'ctx0 = ibv_open_device(dev=0)\npd0 = ibv_alloc_pd(ctx0)\nforget(pd0)\n'; } >both.rxe
	echo listed.rxe >list
	rxefuzz 0 repro --known list listed.rxe
	rxefuzz 1 repro --json --known list both.rxe
	json '([.findings[].id] | unique | length) == 1 and [.findings[].known] == [true, null]'
}

test_a_known_crash_does_not_hide_the_rest_of_its_scenario() {
	{ cat "$KNOWN/bind-mw-without-mr.rxe" && printf 'lost = rdma_create_event_channel()\nforget(lost)\n'; } >both.rxe
	rxefuzz 1 repro --json --known "$KNOWN" both.rxe
	json '[.findings[] | [.kind, .known, .behind_known]] == [["crash", true, null], ["leak", null, true]]'
}

test_a_watched_program_that_meets_a_known_bug_is_accepted() {
	cat >own-cq.c <<-'EOF'
		#include <arpa/inet.h>
		#include <rdma/rdma_cma.h>
		#include <stdlib.h>
		int main(void)
		{
			struct sockaddr_in address = { AF_INET, 0, { inet_addr(getenv("RXEFUZZ_ADDR")) } };
			struct ibv_qp_init_attr attr = { .cap = { 1, 1, 1, 1 }, .qp_type = IBV_QPT_RC };
			struct rdma_cm_id *id;

			if (rdma_create_id(NULL, &id, NULL, RDMA_PS_TCP) || rdma_bind_addr(id, (void *)&address))
				return 1;
			attr.recv_cq = ibv_create_cq(id->verbs, 4, NULL, NULL, 0);
			if (rdma_create_qp(id, NULL, &attr))
				return 1;
			rdma_destroy_qp(id);
			ibv_destroy_cq(attr.recv_cq);
			return rdma_destroy_id(id);
		}
	EOF
	cc -g own-cq.c -o own-cq -lrdmacm -libverbs
	rxefuzz 1 watch -- ./own-cq
	rxefuzz 0 watch --json --known "$KNOWN" -- ./own-cq
	json '[.findings[].listed_as] == ["create-qp-own-recv-cq"]'
}

test_a_campaign_lists_one_bug_once_with_all_its_symptoms() {
	mkdir -p rxefuzz-work/corpus
	cp "$LEAK" rxefuzz-work/corpus/a.rxe
	sed 's/^rdma_create_qp(/rdma_create_qp_ex(/' "$LEAK" >rxefuzz-work/corpus/b.rxe
	rxefuzz 1 fuzz --empty-corpus --confirm-only --vms 1 --iterations 3 --json
	json '[.findings[] | select(.listed_as == "create-qp-own-recv-cq") | [.symptoms[].title] | sort] ==
		[["cq from rdma_create_qp is never freed", "cq from rdma_create_qp_ex is never freed"]]'
	rxefuzz 0 report --format junit -o junit.xml
	[ "$(grep -c '<testcase.*cq from rdma_create_qp' junit.xml)" = 1 ] || fail "the report has it twice"
}

run_tests
