#!/bin/bash
# The work folder and its reports. tests/data/work-1 was written in format 1 by real runs;
# it is never rewritten, since every later release must open it.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

RELOAD=a0e4ab828f22fab2
RELOAD_TITLE="unloading librdmacm leaves its devices open"
STORED=$(find "$ROOT/tests/data/work-1/findings" -name finding.json | wc -l)

stored_work() {
	cp -r "$ROOT/tests/data/work-1" rxefuzz-work
	folder=rxefuzz-work/findings/$RELOAD
}

# edit [JQ OPTION...] FILTER: rewrites the reload leak's JSON.
edit() {
	jq "$@" "$folder/finding.json" >edited
	mv edited "$folder/finding.json"
}

# Puts markup and control characters wherever a report takes text from.
plant_markup() {
	local text=$'</pre></td>"><img id=planted src=x><script>document.title="planted"</script>]]>&\e[2J'
	# shellcheck disable=SC2016
	edit --arg text "$text" '(.title, .blame, .kind, .versions.kernel, .options[0],
		.minimal.leaked[0].resource, .minimal.calls[0].result, .reproducer.reason) = $text
		| .title += "\nBcc: planted@example.org"'
	printf '%s\n\0\xff\xef\xbf\xbf\r\nFrom here on\n' "$text" |
		tee -a "$folder/kernel.log" >>"$folder/repro.c"
	printf '# %s\n' "$text" >>"$folder/minimal.rxe"
	work=$'<b id=planted>\e'
	mv rxefuzz-work "$work"
}

# Loads the page, and leaves what the browser made of it in the file dom.
browse() {
	local sandbox=()
	[ "$(id -u)" != 0 ] || sandbox=(--no-sandbox)
	expect_exit 0 "${CHROMIUM:-chromium}" --headless "${sandbox[@]}" --disable-gpu --disable-quic \
		--no-first-run --disable-background-networking --disable-component-update \
		--disable-sync --user-data-dir="$PWD/profile" --dump-dom "file://$PWD/$1"
	mv out dom
}

# page XPATH: checks that the expression is true of the loaded page.
page() {
	[ "$(xmllint --html --xpath "boolean($1)" dom 2>/dev/null)" = true ] || fail "not true: $1"
}

xml() {
	[ "$(xmllint --xpath "boolean($1)" report.xml)" = true ] || fail "not true: $1"
}

test_stored_findings_are_listed_and_shown() {
	stored_work
	rxefuzz 0 findings
	contains out "$STORED confirmed"
	[ ! -s err ] || fail "a stored finding was passed over"
	rxefuzz 0 findings --json
	json '.format == 1 and (.id | length == 16) and .versions.kernel and .runs >= .hits'
	rxefuzz 0 findings "${RELOAD:0:4}"
	contains out "$RELOAD_TITLE"
	contains out "minimal.rxe:"
	contains out "verified in"
	rxefuzz 2 findings 0000
	rxefuzz 2 findings --work nowhere
}

test_members_of_a_later_release_are_kept() {
	stored_work
	edit '.later = {"x": 1}'
	rxefuzz 0 findings --json "$RELOAD"
	json '.later.x == 1'
}

test_a_damaged_finding_is_named_and_the_rest_still_open() {
	local format
	stored_work
	truncate -s 100 "$folder/finding.json"
	mkdir rxefuzz-work/findings/{empty,list}
	echo '[]' >rxefuzz-work/findings/list/finding.json
	rxefuzz 0 findings
	contains out "$((STORED - 1)) confirmed"
	for format in html sarif junit mail; do
		rxefuzz 0 report --format "$format" -o "report.$format"
		contains err "$folder/finding.json"
		contains err findings/empty
		contains err findings/list
		contains "report.$format" SIGSEGV
	done
	contains report.html "Passed over: $folder"
}

test_members_of_the_wrong_type_harm_no_report() {
	local value format
	stored_work
	for value in 7 '"x"' '[null, 1, [], {"line": -1, "op": "", "made_by": {"op": "(", "line": 99}}]'; do
		edit "(.minimal | .leaked, .calls, .faults, .at, .stack) = $value
			| (.versions, .options, .reproducer, .runs) = $value"
		echo "{\"samples\": $value}" >rxefuzz-work/history.json
		for format in html sarif junit mail; do
			rxefuzz 0 report --format "$format" -o report
			contains report "$RELOAD_TITLE"
		done
	done
}

test_a_newer_format_is_refused_with_both_versions() {
	local call
	stored_work
	edit '.format = 99'
	for call in "findings $RELOAD" "repro $RELOAD" "minimize -o x $RELOAD" "report -o x $RELOAD"; do
		# shellcheck disable=SC2086
		rxefuzz 2 $call
		contains err "is in format 99, and this rxefuzz reads up to format 1"
	done
	rxefuzz 0 report -o report.html
	contains err "format 99"
	lacks report.html "$RELOAD_TITLE"
}

is_known() {
	rxefuzz 0 findings --json --known known "$RELOAD"
	json "$1"
}

test_the_known_list_takes_ids_and_titles_as_people_write_them() {
	local line
	stored_work
	for line in "$RELOAD" "${RELOAD^^}" "${RELOAD:0:8}" "  $RELOAD_TITLE" \
		"$RELOAD  leak  library  $RELOAD_TITLE" $'\xef\xbb\xbf'"$RELOAD"; do
		printf '%s\t#  told upstream\r\n' "$line" >known
		is_known '.known and .known_reason == "told upstream"'
	done
	echo "$RELOAD_TITLE" | iconv -t UTF-16 >known
	is_known .known
	printf '%s\n' "# $RELOAD" "${RELOAD:0:4}" "${RELOAD}0" unloading "$RELOAD_TITLE too" >known
	is_known '.known | not'
	echo '*LIBRDMACM leaves * open # any' >known
	is_known '.known and .known_reason == "any"'
	printf '%s\n' '* leaves' 'unloading librdmac? *' '[u]nloading *' >known
	is_known '.known | not'
	mkdir folder
	echo "$RELOAD" >folder/list.txt
	rxefuzz 0 findings --json --known folder "$RELOAD"
	json .known
	printf 'a\0b' >known
	rxefuzz 2 findings --known known
	rxefuzz 2 findings --known missing
}

test_a_line_of_the_known_list_that_accepts_everything_or_names_no_file_is_refused() {
	mkdir -p rxefuzz-work
	printf 'SIGSEGV in ibv_bind_mw\n**********\n' >stars
	rxefuzz 2 findings --known stars
	contains err "stars:2: '**********' would accept every finding"
	printf '\nmissing.rxe\n' >list
	rxefuzz 2 findings --known list
	contains err "list:2: there is no scenario missing.rxe"
}

test_the_page_shows_each_finding_with_its_marks_and_drawings() {
	stored_work
	rxefuzz 0 report -o report.html
	browse report.html
	page "count(//section[@class='finding']) = $STORED"
	page "not(//script | //link | //*[@src] | //a[not(starts-with(@href, '#'))])"
	page "//*[@id='$RELOAD']//tr[@class='guilty'][contains(., 'rdma_bind_addr')]"
	page "//*[@id='$RELOAD']//figure[@class='lifetimes']//rect[@class='leak']"
	page "//*[@id='$RELOAD']//details[contains(., 'int main')]"
	page "//*[@id='$RELOAD']//dd[contains(., 'rdma-core 44.0')]"
	page "//tr[@class='faulted'][contains(., 'ibv_resize_cq')]//mark[@class='fault']"
	page "//figure[@class='handshake'][contains(., 'request') and contains(., 'reply')]"
	page "//details[@open][contains(., 'Kernel panic')]"
	page "//section[contains(., 'rxefuzz watch') and not(.//table)]"
	page "count(//section[last() - 1][@id='campaign']//polyline) = 3"
	page "(//section[last()][@id='coverage']//table)[1][@id='errors']//b[normalize-space()]"
}

test_markup_and_control_characters_stay_text() {
	local format
	stored_work
	plant_markup
	for format in html sarif junit mail; do
		rxefuzz 0 report --work "$work" --format "$format" -o "report.$format"
		lacks "report.$format" $'\e'
		iconv -f UTF-8 -t UTF-8 "report.$format" >/dev/null
	done
	browse report.html
	page "not(//script | //*[@id='planted']) and not(contains(//title, 'planted'))"
	page "//h2[contains(., '<script>')] and //pre[contains(., '\\x00\\xff')]"
	xmllint --noout report.junit
	jq -e '.runs[0].results[].message.text | select(contains("<script>"))' report.sarif >/dev/null
	mkdir messages
	[ "$(git mailsplit -omessages report.mail)" = "$STORED" ] || fail "a log started a message"
	if sed -s '/^$/,$d' messages/* | grep -q '^Bcc'; then fail "a title added a header"; fi
	rxefuzz 0 findings --work "$work" "$RELOAD"
	lacks out $'\e'
}

test_sarif_and_junit_tell_new_findings_from_known_ones() {
	stored_work
	echo "$RELOAD # told upstream" >known
	rxefuzz 0 report --format sarif --known known -o -
	json ".version == \"2.1.0\" and (.runs[0].results | length == $STORED)"
	# shellcheck disable=SC2016
	json '.runs[0] | [.tool.driver.rules[].id] as $rules | all(.results[]; .ruleId | IN($rules[]))'
	json '[.runs[0].results[] | select(.suppressions[0].justification == "told upstream")
		| .locations[0].physicalLocation | .region.startLine, .artifactLocation.uri]
		== [3, "'"$folder"'/minimal.rxe"]'
	rxefuzz 0 report --format junit --known known -o report.xml
	xml "count(//failure) = $((STORED - 1)) and //testsuite/@failures = count(//failure)"
	xml "//skipped/@message = 'known: told upstream' and //testsuite/@tests = $STORED"
}

test_a_folder_that_ran_nothing_is_no_pass() {
	stored_work
	rm -r rxefuzz-work/findings/*
	rxefuzz 0 report --format junit -o report.xml
	xml "count(//testcase) = 1 and not(//skipped | //failure)"
	rm rxefuzz-work/history.json
	rxefuzz 0 report --format junit -o report.xml
	xml "//skipped"
	rxefuzz 2 report --work nowhere -o report.html
	rxefuzz 2 report --format pdf -o report.pdf
}

test_a_mail_has_the_scenario_the_versions_and_the_c() {
	stored_work
	rxefuzz 0 report --format mail -o bug.mbox "$RELOAD"
	contains bug.mbox "Subject: [BUG] rdma-core: $RELOAD_TITLE"
	contains bug.mbox "dlopen(name=librdmacm)"
	contains bug.mbox "rdma-core 44.0"
	contains bug.mbox "int main"
	lacks bug.mbox SIGSEGV
}

test_a_mail_names_the_subsystem_the_upstream_version_and_what_the_bug_needs() {
	stored_work
	edit '.blame = "kernel" | .frames = ["__inlined", "rxe_outer"] | .versions.kernel = "6.1.0-40-amd64"
		| .build = {banner: "#1 SMP Debian 6.1.153-1", patches: ["fix.patch"], commit: "v6.1-2-gabc"}'
	rxefuzz 0 report --format mail -o bug.mbox "$RELOAD"
	contains bug.mbox "Subject: [BUG] RDMA/rxe: "
	contains bug.mbox "Upstream version: 6.1.153, from a tree at v6.1-2-gabc"
	contains bug.mbox "Patches on top: fix.patch"
	contains bug.mbox "  __inlined"
	contains bug.mbox "Privileges: none"
	contains bug.mbox "Injected fault: none"
	printf '%s\n' 'ctx = ibv_open_device()' 'ibv_alloc_pd(ctx)' 'ibv_close_device(ctx)' >"$folder/minimal.rxe"
	rxefuzz 0 report --format mail -o bug.mbox "$RELOAD"
	contains bug.mbox "ibv_close_device comes while objects still use it"
}

test_a_bug_of_the_users_own_program_is_mailed_to_no_list() {
	stored_work
	edit '.blame = "caller"'
	rxefuzz 0 report --format mail -o bug.mbox "$RELOAD"
	lacks bug.mbox linux-rdma
}

test_corruption_that_needs_no_root_is_mailed_privately_and_without_its_reproducer() {
	stored_work
	edit '.blame = "kernel" | .title = "KASAN: slab-use-after-free Write in rxe_f"'
	rxefuzz 0 report --format mail -o bug.mbox "$RELOAD"
	contains bug.mbox "Cc: security@kernel.org"
	lacks bug.mbox linux-rdma
	lacks bug.mbox dlopen
	lacks bug.mbox "int main"
	echo 'module_unload()' >>"$folder/minimal.rxe"
	rxefuzz 0 report --format mail -o bug.mbox "$RELOAD"
	contains bug.mbox "To: linux-rdma"
	contains bug.mbox "Privileges: root, for module_unload"
}

test_what_is_no_scenario_is_refused_before_any_guest_starts() {
	stored_work
	printf '\x01\xfe\x02' | tee crash-1234 >bytes.rxe
	rxefuzz 2 repro bytes.rxe
	rxefuzz 2 repro crash-1234
	contains err "an engine's input is scenario text too"
	rxefuzz 2 repro "$(dirname "$(grep -l '"command"' rxefuzz-work/findings/*/finding.json)")"
	contains err "rxefuzz watch"
	rxefuzz 2 minimize "$RELOAD" -o nowhere/small.rxe
	rxefuzz 2 minimize "$RELOAD"
}

test_each_input_gets_its_object_when_there_is_no_guest() {
	expect_exit 125 env PATH=/nonexistent "$RXEFUZZ" repro --json "$ROOT"/corpus/{verbs,connect}.rxe
	json '.verdict == "untested" and .reason and .findings == [] and .stats.iterations == 0'
	[ "$(jq -r .input out | xargs -n 1 basename | xargs)" = "verbs.rxe connect.rxe" ] ||
		fail "not one object for each input"
}

run_tests
