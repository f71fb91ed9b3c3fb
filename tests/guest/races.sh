#!/bin/bash
# Forced orders inside the libraries, on the stock kernel.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

RACE=$ROOT/corpus/known/races/destroy-qp-during-reply.rxe

test_a_sweep_finds_the_order_that_crashes_librdmacm() {
	sed 's/ fail(.*//' "$RACE" >race.rxe
	rxefuzz 0 repro race.rxe
	rxefuzz 1 sweep --json --faults preempt race.rxe
	json 'any(.points[]; .kind == "preempt" and .once.finding) and any(.points[]; .once.finding | not)'
	json '.findings[0] | .kind == "crash" and .blame == "library" and (.order | map(.column)) == [0, 0, 1, 0]'
	json '.findings[0].order | .[1].text == "stops before write in rdma_init_qp_attr" and .[2].line == 19'
	# The stored scenario has no comments, so its lines have other numbers.
	rxefuzz 0 report -o page.html
	contains page.html 'order   rdma_get_cm_event (line 16)'
	contains page.html 'rdma_destroy_qp (line 17)'
}

test_a_forced_order_replays_every_time_and_so_does_its_c() {
	rxefuzz 1 repro --json --runs 10 "$RACE"
	json '.findings[0].hits == 10 and .findings[0].listed_as == "destroy-qp-during-reply"'
	rxefuzz 0 export --json --runs 1 "$RACE" -o race.c
	json '.reproducer.verified'
}

test_a_stopped_thread_goes_on_when_the_other_waits_for_it() {
	cat >event.rxe <<-EOF
		ch = rdma_create_event_channel()
		id = rdma_create_id(ch)
		rdma_bind_addr(id)
		thread()
		rdma_resolve_addr(id, port=7471) fail(preempt=1)
		expect(ch, event=addr_resolved, timeout=0)
	EOF
	rxefuzz 0 repro --json event.rxe
	json 'all(.calls[]; .result == "ok")'
}

test_a_stop_in_a_release_excuses_nothing() {
	cat >leak.rxe <<-EOF
		ch = rdma_create_event_channel()
		id = rdma_create_id(ch)
		rdma_bind_addr(id)
		ctx = rdma_id_context(id)
		cq = ibv_create_cq(ctx)
		rdma_create_qp(id, recv_cq=cq)
		rdma_destroy_qp(id) fail(preempt=1)
	EOF
	rxefuzz 1 repro --json leak.rxe
	json '.findings[0].title == "cq from rdma_create_qp is never freed"'
}

test_an_order_that_cannot_be_forced_is_untested() {
	echo 'rdma_create_event_channel() fail(preempt_work=1)' >worker.rxe
	rxefuzz 125 repro --json worker.rxe
	json '.reason | contains("cannot force an order")'
	echo 'rdma_create_event_channel() fail(preempt=900)' >far.rxe
	rxefuzz 125 repro --json far.rxe
	json '.reason | contains("did not fire")'
	echo 'rdma_create_event_channel()' >alone.rxe
	rxefuzz 125 sweep --json --faults preempt alone.rxe
	json '.reason | contains("no order can be forced")'
}

test_a_stop_is_neither_sticky_nor_retried() {
	echo 'rdma_create_event_channel() fail(preempt=1, sticky=1)' >sticky.rxe
	rxefuzz 2 fmt sticky.rxe
	contains err 'sticky.rxe:1: '
	contains err 'sticky does not go with preempt'
}

run_tests
