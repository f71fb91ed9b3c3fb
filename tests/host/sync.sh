#!/bin/bash
# Merging work folders through a shared folder, and through rclone's own server.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/rclone_lib.sh
. "$ROOT/tests/rclone_lib.sh"

ID=00000000000000aa

# input WORK NAME CQE
input() {
	mkdir -p "$1/corpus"
	printf 'ctx = ibv_open_device()\nibv_create_cq(ctx, cqe=%d)\n' "$3" >"$1/corpus/$2.rxe"
}

# finding WORK MEMBERS: the finding $ID, whose files tell which work folder they are from.
finding() {
	mkdir -p "$1/findings/$ID"
	jq -n "{format: 1, id: \"$ID\", kind: \"leak\", blame: \"library\", title: \"of $1\", runs: 2,
		hits: 2} + $2" >"$1/findings/$ID/finding.json"
	echo "# of $1" >"$1/findings/$ID/scenario.rxe"
}

contents() {
	sha256sum "$1"/corpus/* | cut -d' ' -f1 | sort -u
}

check_two_shards_end_alike() {
	input one same 1 && input two same 2 && input two other 1
	finding one '{pending: "minimize"}'
	finding two '{minimal: {complete: true}, reproducer: {}}'
	for work in one two one; do rxefuzz 0 sync --work "$work" "$1"; done
	[ "$(contents one)" = "$(contents two)" ] && [ "$(contents one | wc -l)" = 2 ]
	[ "$(ls one/findings)" = "$ID" ]
	contains "one/findings/$ID/finding.json" "of two"
	contains "one/findings/$ID/scenario.rxe" "of two"
	rxefuzz 0 sync --json --work one "$1"
	json '[.received[], .sent[]] == [0, 0, 0, 0]'
}

test_two_bugs_with_one_id_both_reach_each_shard() {
	finding one '{bug: "1111111111111111"}'
	finding two '{bug: "2222222222222222", minimal: {complete: true}}'
	for work in one two one two; do rxefuzz 0 sync --work "$work" shared; done
	for work in one two shared; do
		rxefuzz 0 findings --json --work "$work"
		[ "$(jq -r .title out | sort | xargs)" = "of one of two" ] || fail "$work lacks a bug"
		[ "$(find "$work/findings" -name finding.json | wc -l)" = 2 ] || fail "$work has a copy"
	done
}

test_shards_merge_through_a_folder_which_is_a_work_folder_itself() {
	check_two_shards_end_alike "shared folder/a:b"
	rxefuzz 0 findings --work "shared folder/a:b"
	contains out "of two"
}

test_shards_merge_through_rclone() {
	serve served
	check_two_shards_end_alike "$remote"
}

test_what_arrived_cut_short_is_not_taken_and_is_sent_again() {
	serve served
	input one a 1
	finding one '{}'
	rxefuzz 0 sync --work one "$remote"
	truncate -s 5 served/campaign/corpus/* "served/campaign/findings/$ID/scenario.rxe"
	rxefuzz 0 sync --json --work two "$remote"
	json '.received == {inputs: 0, findings: 0}'
	rxefuzz 0 sync --work one "$remote"
	rxefuzz 0 sync --json --work two "$remote"
	json '.received == {inputs: 1, findings: 1}'
	contains "two/findings/$ID/scenario.rxe" "of one"
}

test_a_remote_that_is_down_is_named_and_made_up_for() {
	serve served
	stop_serving
	input one a 1
	rxefuzz 125 sync --work one "$remote"
	contains err refused
	serve served
	rxefuzz 0 sync --json --work one "$remote"
	json '.sent.inputs == 1'
}

test_a_link_or_a_pipe_in_a_shared_folder_is_not_read() {
	echo secret >private
	mkdir -p shared/corpus "shared/findings/$ID"
	ln -s "$PWD/private" shared/corpus/link.rxe
	mkfifo shared/corpus/pipe.rxe "shared/findings/$ID/finding.json"
	DEADLINE=60 rxefuzz 0 sync --json --work one shared
	json '.received == {inputs: 0, findings: 0}'
}

test_notes_in_a_findings_folder_outlast_a_better_copy() {
	finding one '{pending: "minimize"}'
	finding shared '{reproducer: {}}'
	echo mine >"one/findings/$ID/notes"
	rxefuzz 0 sync --work one shared
	contains "one/findings/$ID/scenario.rxe" "of shared"
	contains "one/findings/$ID/notes" mine
}

test_a_pruned_input_does_not_come_back() {
	input shared a 1
	rxefuzz 0 sync --work one shared
	mv one/corpus one/pruned
	rxefuzz 0 sync --json --work one shared
	json '.received.inputs == 0'
}

test_a_finding_that_is_damaged_misnamed_or_of_a_later_release_is_left_alone() {
	finding shared '{format: 99}'
	finding one '{minimal: {complete: true}}'
	mkdir shared/findings/00000000000000{bb,cc}
	echo '{' >shared/findings/00000000000000bb/finding.json
	cp "one/findings/$ID/finding.json" shared/findings/00000000000000cc/
	rxefuzz 0 sync --json --work one shared
	json '.received.findings == 0 and .sent.findings == 0'
	contains "shared/findings/$ID/finding.json" 99
}

run_tests
