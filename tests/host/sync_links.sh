#!/bin/bash
# A merge stays inside its two folders, whatever links and special files they hold.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

ID=00000000000000aa
DEADLINE=60
export RCLONE_CONFIG=/dev/null

# fill WORK MEMBERS: gives the work folder one input and the finding $ID.
fill() {
	mkdir -p "$1/corpus" "$1/findings/$ID"
	echo "# of $1" | tee "$1/corpus/$1.rxe" >"$1/findings/$ID/scenario.rxe"
	jq -n "{format: 1, id: \"$ID\", kind: \"leak\", blame: \"library\", title: \"of $1\", runs: 2,
		hits: 2} + $2" >"$1/findings/$ID/finding.json"
}

outside_state() {
	find outside -printf '%p %y %s %T@ %n\n' | sort
}

# check_link SIDE PATH REMOTE: SIDE/PATH is a link to the same path in the folder "outside".
# The other side has the better copy of the finding, so the merge wants to write there.
check_link() {
	local side=$1 path=$2 other=work before
	[ "$side" = shared ] || other=shared
	rm -rf work shared outside
	fill outside '{}' && fill "$side" '{pending: "confirm"}' && fill "$other" '{reproducer: {}}'
	echo "of outside" >"outside/findings/$ID/notes"
	rm -rf "${side:?}/$path"
	ln -s "$PWD/outside/$path" "$side/$path"
	before=$(outside_state)
	rxefuzz 0 sync --work work "$3"
	[ "$(outside_state)" = "$before" ] || fail "$side/$path: files outside were changed"
	if grep -r "of outside" work shared; then fail "$side/$path: files outside were read"; fi
	[ -L "$side/$path" ] || fail "$side/$path was replaced"
	[ "$(grep -c "passing over .*$side/$path:" err)" = 1 ] || fail "$side/$path: not one note"
}

PATHS=(corpus corpus/outside.rxe findings "findings/$ID" "findings/$ID/finding.json"
	"findings/$ID/scenario.rxe")

test_a_link_at_any_depth_of_either_folder_is_passed_over() {
	for path in "${PATHS[@]}"; do
		check_link shared "$path" shared
		check_link work "$path" shared
	done
}

test_a_link_at_any_depth_of_an_rclone_remote_is_passed_over() {
	for path in "${PATHS[@]}"; do
		RCLONE_COPY_LINKS=true check_link shared "$path" :local:shared
	done
}

test_a_better_copy_is_not_taken_through_a_link() {
	fill outside '{reproducer: {}}'
	mkdir -p shared/findings
	ln -s "$PWD/outside/findings/$ID" shared/findings/
	rxefuzz 0 sync --json --work work shared
	json '.received.findings == 0'
}

test_an_input_is_not_written_into_a_link_or_a_pipe_of_its_name() {
	fill work '{}'
	rxefuzz 0 sync --work work shared
	local input=(shared/corpus/*)
	for remote in shared :local:shared; do
		rm "${input[0]}" && ln -s "$PWD/outside" "${input[0]}"
		rxefuzz 0 sync --json --work work "$remote"
		[ ! -e outside ]
		rm "${input[0]}" && mkfifo "${input[0]}"
		rxefuzz 0 sync --json --work work "$remote"
		json '.sent.inputs == 0'
		contains err "${input[0]}"
	done
}

test_a_pipe_or_a_file_in_place_of_a_folder_does_not_stop_the_rest() {
	fill work '{}'
	for make in mkfifo touch; do
		rm -rf shared && mkdir shared && "$make" shared/findings
		rxefuzz 0 sync --json --work work shared
		json '.sent == {inputs: 1, findings: 0}'
		contains err "passing over shared/findings"
	done
}

test_rclone_does_not_follow_a_link_in_the_mirror() {
	fill outside '{}' && fill shared '{}'
	local before
	before=$(outside_state)
	for path in .mirror .mirror/corpus; do
		rm -rf work && mkdir -p "$(dirname "work/$path")"
		ln -s "$PWD/outside${path#.mirror}" "work/$path"
		rxefuzz 0 sync --json --work work :local:shared
		json '.received.inputs == 1'
		[ "$(outside_state)" = "$before" ]
	done
}

test_the_folders_that_the_user_names_may_be_links() {
	fill work '{}' && mkdir shared
	ln -s work work-link && ln -s shared shared-link
	rxefuzz 0 sync --json --work work-link shared-link
	json '.sent == {inputs: 1, findings: 1}'
}

test_a_users_subfolder_outlasts_a_better_copy() {
	fill work '{}' && fill shared '{reproducer: {}}'
	mkdir "work/findings/$ID/notes" && echo mine >"work/findings/$ID/notes/one"
	rxefuzz 0 sync --work work shared
	contains "work/findings/$ID/scenario.rxe" "of shared"
	contains "work/findings/$ID/notes/one" mine
	[ "$(ls -A work/findings)" = "$ID" ]
}

test_two_missing_folders_are_a_wrong_call_and_neither_is_made() {
	for remote in shared :local:shared; do
		rxefuzz 2 sync --work work "$remote"
		contains err "the remote $remote does not exist"
		[ ! -e work ]
		[ ! -e shared ]
	done
}

test_a_missing_shared_folder_is_made_with_a_note() {
	fill work '{}'
	rxefuzz 0 sync --work work shared
	contains err "shared did not exist"
}

run_tests
