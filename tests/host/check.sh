#!/bin/bash
# What `check` decides before it builds anything.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

export GIT_AUTHOR_NAME=test GIT_AUTHOR_EMAIL=test@example.org
export GIT_COMMITTER_NAME=test GIT_COMMITTER_EMAIL=test@example.org
FILE=drivers/infiniband/core/a.c

# A repository that passes for Linux, but whose make fails.
make_tree() {
	export XDG_CACHE_HOME=$PWD/cache
	mkdir -p linux/mm linux/drivers/infiniband/core linux/Documentation
	touch linux/Kconfig linux/mm/Makefile linux/drivers/infiniband/Makefile
	printf 'allnoconfig:\n\t@echo "a.c:1: error: not really Linux"; false\n' >linux/Makefile
	printf 'int f(void)\n{\n\treturn 1;\n}\n' >linux/$FILE
	git -C linux init -q
	commit start
	git -C linux tag start
}

commit() {
	git -C linux add -A
	git -C linux commit -qm "$1"
}

# changed_lines_are JSON: each line's number and state.
changed_lines_are() {
	json "[.changed_lines[] | select(.file == \"$FILE\") | [.line, .state]] == $1"
}

test_a_change_of_comments_and_documents_is_clean_without_a_build() {
	make_tree
	sed -i '1i /* Why. */' linux/$FILE
	echo words >linux/Documentation/a.rst
	commit comments
	rxefuzz 0 check --json --source linux --base start
	changed_lines_are '[[1, "no_code"]]'
	contains err "the change has no code"
}

test_a_change_that_cannot_be_built_is_untested() {
	make_tree
	sed -i 's/return 1/return 2/' linux/$FILE
	rxefuzz 125 check --json --source linux --base HEAD
	json '.verdict == "untested" and (.reason | contains("not really Linux"))'
	changed_lines_are '[[3, "missed"]]'
}

test_a_file_that_git_has_not_been_told_of_counts() {
	make_tree
	echo 'int g;' >linux/drivers/infiniband/core/new.c
	rxefuzz 125 check --json --source linux --base HEAD
	json '.changed_lines[0].file == "drivers/infiniband/core/new.c"'
}

test_a_series_gives_the_lines_of_its_end_as_a_mailbox_and_as_a_range() {
	make_tree
	sed -i 's/return 1/return 2/' linux/$FILE
	commit first
	sed -i '1i /* Why. */' linux/$FILE
	commit second
	git -C linux format-patch --stdout --cover-letter start >series.mbox
	git -C linux tag end
	git -C linux checkout -q start
	rxefuzz 125 check --json --source linux --patch series.mbox
	changed_lines_are '[[1, "no_code"], [4, "missed"]]'
	rxefuzz 125 check --json --source linux --base start..end
	changed_lines_are '[[1, "no_code"], [4, "missed"]]'
	[ -z "$(git -C linux status --porcelain)" ] || fail "the source was touched"
}

test_a_patch_that_does_not_apply_is_a_wrong_call() {
	make_tree
	printf -- '--- a/%s\n+++ b/%s\n@@ -1 +1 @@\n-other\n+text\n' $FILE $FILE >wrong.patch
	rxefuzz 2 check --source linux --patch wrong.patch
	contains err "rxefuzz: wrong.patch does not apply"
	echo "no patch" >words.patch
	rxefuzz 2 check --source linux --patch words.patch
	rxefuzz 2 check --source linux --patch missing.patch
	contains err missing.patch
}

test_the_ci_recipe_writes_its_reports_and_keeps_the_exit_code() {
	make_tree
	sed -i 's/return 1/return 2/' linux/$FILE
	expect_exit 125 env RXEFUZZ="$RXEFUZZ" "$ROOT/contrib/ci-check" linux HEAD work
	contains work/report.html 'return 2'
	contains work/result.json untested
}

test_wrong_calls_are_refused() {
	make_tree
	rxefuzz 2 check
	contains err "name the change"
	rxefuzz 2 check --base HEAD
	rxefuzz 2 check --source linux --base no-such-commit
	contains err no-such-commit
	rxefuzz 2 check --source linux --base HEAD --fixes missing.rxe
	contains err missing.rxe
	mkdir -p rxefuzz-work/check/mine
	rxefuzz 2 check --source linux --base HEAD
	[ -d rxefuzz-work/check/mine ] || fail "the user's folder was removed"
}

test_a_patch_stays_text_in_the_terminal_and_in_the_page() {
	make_tree
	printf '/* <script> \e[2J */\n' >>linux/$FILE
	rxefuzz 0 check --source linux --base HEAD
	lacks out $'\e'
	rxefuzz 0 report --work rxefuzz-work/check -o page.html
	contains page.html '&lt;script&gt;'
}

run_tests
