#!/bin/bash
# Removes and restores links, addresses, devices and the driver, also while objects use them.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/connection_lib.sh
. "$ROOT/tests/connection_lib.sh"

test_each_change_takes_effect_and_the_next_scenario_connects() {
	cat >1_link.rxe <<-EOF
		ctx = ibv_open_device(dev=0)
		link_down(dev=0)
		ibv_get_async_event(ctx, event=port_err)
		link_up(dev=0)
	EOF
	cat >2_address.rxe <<-EOF
		ch = rdma_create_event_channel()
		id = rdma_create_id(ch)
		address_remove(addr=dev1)
		address_remove(addr=dev1) # -> EADDRNOTAVAIL
		rdma_bind_addr(id, addr=dev1) # -> EADDRNOTAVAIL
		address_add(addr=dev1)
		address_add(addr=dev1) # -> EEXIST
		address_remove(addr=dev0_v6)
	EOF
	cat >3_device.rxe <<-EOF
		rdma_link_delete(dev=1)
		rdma_link_delete(dev=1) # -> ENODEV
		gone = ibv_open_device(dev=1) # -> ENODEV
		rdma_link_add(dev=1)
		rdma_link_add(dev=1) # -> EEXIST
		back = ibv_open_device(dev=1)
	EOF
	cat >4_module.rxe <<-EOF
		module_load() # -> EEXIST
		module_unload()
		module_unload() # -> ENOENT
	EOF
	connected 5_under_objects <<-EOF
		module_unload() # -> EAGAIN
		rdma_link_delete(dev=0)
		expect(client_ch, event=device_removal)
		expect(server_ch, event=disconnected)
		rdma_link_delete(dev=1)
		expect(server_ch, event=device_removal)
	EOF
	for scenario in ./*.rxe; do
		connected "${scenario%.rxe}_then" </dev/null
	done
	LC_ALL=C run_as_annotated
}

test_a_neighbour_that_moves_is_told_to_a_connected_id() {
	connected moved <<-EOF
		neighbour_flap(dev=0)
		neighbour_flap(dev=1)
		expect(client_ch, event=unreachable)
	EOF
	run_as_annotated
}

test_an_id_resolves_a_gid_in_the_ib_family() {
	cat >gid.rxe <<-EOF
		ch = rdma_create_event_channel()
		id = rdma_create_id(ch)
		rdma_resolve_addr(id, dst=dev1_ib, port=7471)
		expect(ch, event=addr_resolved)
	EOF
	run_as_annotated
}

test_a_forgotten_object_is_still_found_after_the_devices_were_made_anew() {
	rxefuzz 1 repro --json "$ROOT"/corpus/{module-reload,link-delete,forget-ah}.rxe
	json 'if .input | contains("forget") then .findings[0].leaked[0].resource == "pool:ah"
		else .verdict == "clean" end'
}

test_what_the_stock_kernel_lacks_is_untested_with_the_cure() {
	rxefuzz 125 repro --json "$ROOT/corpus/built-kernel/rnbd.rxe"
	json '.reason | contains("rxefuzz kernel build")'
	rxefuzz 125 repro --json --device siw "$ROOT/corpus/connect.rxe"
	json '.reason | contains("CONFIG_RDMA_SIW") and contains("rxefuzz kernel build")'
}

run_tests
