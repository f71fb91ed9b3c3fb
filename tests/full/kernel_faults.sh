#!/bin/bash
# The faults and checks that need the probe of a built Linux 7.3.
# RXEFUZZ_KERNELS names a folder that keeps the kernels, as for kernels.sh.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

KERNELS=${RXEFUZZ_KERNELS:-$BUILD/kernels}
DEADLINE=3600
DOMAIN=('warm_up()' 'ctx = ibv_open_device(dev=0)' 'pd = ibv_alloc_pd(ctx)')

# kernel memory-7.3|oracles-7.3: builds it if it is not there, and prints its folder.
kernel() {
	local source tree file rule=$ROOT/tests/data/plants/oracles.sed patch=()
	source=$("$ROOT/scripts/fetch-kernel" --source 7.3)
	if [[ ! -d $KERNELS/$1 && $1 == oracles-* ]]; then
		tree=$("$RXEFUZZ" kernel source --source "$source")
		sed -n 's/^# file: //p' "$rule" | xargs -n 1 | while read -r file; do
			diff -u --label "a/$file" --label "b/$file" "$tree/$file" <(sed -E -f "$rule" "$tree/$file") || true
		done >oracles.patch
		patch=(--patch oracles.patch)
	fi
	[ -d "$KERNELS/$1" ] ||
		"$RXEFUZZ" kernel build --profile memory --source "$source" "${patch[@]}" -o "$KERNELS/$1" >&2
	echo "$KERNELS/$1"
}

test_every_failed_copy_and_page_leaves_a_sound_kernel_clean() {
	printf '%s\n' "${DOMAIN[@]}" 'cq = ibv_create_cq(ctx)' 'ibv_reg_mr(pd)' 'ibv_destroy_cq(cq)' >objects.rxe
	rxefuzz 0 sweep --json --faults copyout,kpage --kernel "$(kernel memory-7.3)" objects.rxe
	json 'any(.points[]; .op == "ibv_destroy_cq" and .kind == "copyout")'
	json 'any(.points[]; .op == "ibv_reg_mr" and .kind == "kpage")'
	json '.stats.not_reached == 0'
}

test_a_signal_interrupts_a_wait_in_the_kernel_and_in_its_reproducer() {
	printf '%s\n' 'id = rdma_create_id()' 'hold_kernel_work()' \
		'rdma_resolve_addr(id, dst=dev1) fail(signal=1, in=ucma_get_event)' >signal.rxe
	rxefuzz 0 repro --json --kernel "$(kernel memory-7.3)" signal.rxe
	json '.calls[2] | .result == "EINTR" and .fault_fired'
	rxefuzz 0 export --kernel "$(kernel memory-7.3)" signal.rxe -o signal.c
	rxefuzz 0 verify --kernel "$(kernel memory-7.3)" signal.c
	contains out EINTR
}

test_rings_caches_and_new_devices_are_no_piles() {
	{ cat "$ROOT/corpus/connect.rxe" && echo 'check_pile()'; } >connect.rxe
	printf '%s\n' 'rdma_link_delete(dev=0)' 'check_pile()' >delete.rxe
	rxefuzz 0 repro --json --kernel "$(kernel memory-7.3)" connect.rxe delete.rxe
	json '.oracles.on | index("pile")'
}

test_closed_sockets_that_cannot_reach_their_peer_are_no_pile() {
	printf '%s\n' 'vlan = vlan_add(dev=1)' 'ch = rdma_create_event_channel()' 'listener = rdma_create_id(ch)' \
		'rdma_bind_addr(listener, addr=vlan1, port=7471)' 'rdma_listen(listener)' 'client = rdma_create_id(ch)' \
		'rdma_resolve_addr(client, src=vlan1, dst=vlan1, port=7471)' 'expect(ch, event=addr_resolved)' \
		'rdma_resolve_route(client)' 'expect(ch, event=route_resolved)' 'rdma_create_qp(client)' \
		'rdma_connect(client)' 'server = expect(ch, event=connect_request)' 'rdma_create_qp(server)' \
		'rdma_accept(server)' 'vlan_delete(vlan)' 'check_pile()' >cut.rxe
	rxefuzz 0 repro --device siw --kernel "$(kernel memory-7.3)" cut.rxe
	contains out 'ok           rdma_accept'
}

test_a_leak_piles_up() {
	printf '%s\n' 'provoke(bug=memory_leak)' 'check_pile()' >leak.rxe
	rxefuzz 1 repro --json --kernel "$(kernel memory-7.3)" leak.rxe
	json '.findings | length == 1 and (.[0] | .blame == "kernel" and .leaked[0].count == 8)'
}

test_a_campaign_sees_a_leak_on_an_error_path_that_it_takes_once() {
	mkdir -p work/corpus
	grep -v check_pile "$ROOT/corpus/known/built-kernel/rnbd-device-unfreed.rxe" >work/corpus/once.rxe
	rxefuzz 1 fuzz --json --empty-corpus --confirm-only --iterations 1 --vms 1 --work work \
		--kernel "$(kernel memory-7.3)"
	json 'any(.findings[]; .title == "objects from rnbd_clt_map_device pile up")'
}

test_an_address_that_goes_just_after_an_unmap_is_no_hang() {
	printf '%s\n' 'hold_kernel_work()' 'disk = rnbd_map()' 'rnbd_unmap(disk)' 'address_remove(addr=dev0)' >cut.rxe
	rxefuzz 0 repro --json --kernel "$(kernel memory-7.3)" cut.rxe
	json '.calls[-1].result == "ok"'
}

test_a_session_shows_its_files_and_takes_another_path() {
	printf '%s\n' 'disk = rnbd_map()' 'rtrs_show(disk)' 'rtrs_show(disk, server=1)' \
		'rtrs_clt_set(disk, file=add_path, value=way_back)' 'rtrs_clt_remove_path(disk, path=1)' >session.rxe
	rxefuzz 0 repro --json --kernel "$(kernel memory-7.3)" session.rxe
	json 'all(.calls[]; .result == "ok")'
}

test_a_lost_completion_and_a_wrong_byte_are_the_kernels_and_can_be_exported() {
	local length
	for length in 666 777 888; do
		printf '%s\n' 'ctx = ibv_open_device(dev=0)' "check_transfer(ctx, ctx, opcode=rdma_read, length=$length)" >$length.rxe
	done
	rxefuzz 1 repro --json --kernel "$(kernel oracles-7.3)" 666.rxe 777.rxe 888.rxe
	jq -r '.findings | map(.blame + ": " + .title) | .[0] // "clean"' out | diff - <(printf '%s\n' clean \
		'kernel: check_transfer has a work request that never completes' \
		'kernel: check_transfer gets bytes that differ from those sent')
	rxefuzz 0 export --json --runs 1 --kernel "$(kernel oracles-7.3)" 888.rxe -o bytes.c
	json '.reproducer.verified'
}

test_a_module_that_stays_in_use_is_a_leak() {
	printf '%s\n' "${DOMAIN[@]}" 'ibv_alloc_mw(pd)' 'check_unload()' >window.rxe
	rxefuzz 0 repro --kernel "$(kernel memory-7.3)" window.rxe
	rxefuzz 1 repro --json --kernel "$(kernel oracles-7.3)" window.rxe
	json '.findings[0].title == "module rdma_rxe reference is never dropped"'
}

run_tests
