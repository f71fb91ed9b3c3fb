#!/bin/bash
# Other distributions: Debian 13, Debian sid, and a Red Hat-style loader. Needs root and micromamba.
# RXEFUZZ_ROOTS names a folder that keeps the roots from one run to the next.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

ROOTS=${RXEFUZZ_ROOTS:-$BUILD/roots}
DEADLINE=3600
RUN=$$-$EPOCHSECONDS
# A package's scripts must not reach the host's mounts or processes.
ISOLATED=(unshare --mount --pid --kill-child --mount-proc)

# make_root SUITE: a minimal system, with the working tree's files in /rxefuzz.
make_root() {
	local root=$ROOTS/$1 mirror
	[ "$(id -u)" = 0 ] || fail "making a root needs root"
	if [ ! -e "$root/etc/debian_version" ] || [ -e "$root/debootstrap" ]; then
		# shellcheck disable=SC2016
		mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
		[ -n "$mirror" ] || fail "this machine's apt sources name no Debian mirror"
		mkdir -p "$root"
		expect_exit 0 "${ISOLATED[@]}" debootstrap --variant=minbase "$1" "$root" "$mirror"
	fi
	printf '#!/bin/sh\nexit 101\n' >"$root/usr/sbin/policy-rc.d"
	chmod +x "$root/usr/sbin/policy-rc.d"
	rm -rf "$root/rxefuzz" "$root/root/.cache/rxefuzz/snapshots"
	mkdir "$root/rxefuzz"
	cp /etc/hosts "$root/etc/"
	git -C "$ROOT" ls-files -z | tar -C "$ROOT" --null -T - -c | tar -C "$root/rxefuzz" -x
}

# inside CODE SUITE COMMAND...: runs it in /rxefuzz. There is no /dev/kvm.
inside() {
	# shellcheck disable=SC2016
	expect_exit "$1" "${ISOLATED[@]}" bash -ec '
		mount --bind "$0" "$0" && cd "$0"
		mount -t proc proc proc
		mount -t tmpfs dev dev
		for name in null zero full random urandom tty; do touch dev/$name; mount --bind /dev/$name dev/$name; done
		mkdir dev/pts dev/shm
		mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
		mount -t sysfs -o ro sysfs sys
		ln -s pts/ptmx /proc/self/fd dev/
		ln -s fd/0 dev/stdin; ln -s fd/1 dev/stdout; ln -s fd/2 dev/stderr
		mkdir -p old && pivot_root . old && cd / && umount -l old
		# This shell stays, to reap orphans as process 1.
		env -i -C /rxefuzz HOME=/root PATH=/usr/sbin:/usr/bin "$@" || exit' "$ROOTS/$2" "${@:3}"
}

# set_up SUITE: the first test of a run that needs the root makes it, and builds in it.
set_up() {
	local stamp=$ROOTS/$1/rxefuzz/build/set-up-by
	[ "$(cat "$stamp" 2>/dev/null)" != "$RUN" ] || return 0
	make_root "$1"
	inside 0 "$1" scripts/run --version
	[ "$(wc -l <err)" -lt 20 ] || fail "the set-up prints more than a line for each step"
	lacks "$ROOTS/$1/rxefuzz/build/build.log" warning:
	echo "$RUN" >"$stamp"
}

test_debian_13_fuzzes_and_gives_a_verdict() {
	set_up trixie
	inside 0 trixie scripts/run doctor
	lacks err "each guest will boot"
	# The stock stack has bugs, so a campaign may end with a finding.
	inside 0 trixie sh -c 'scripts/run fuzz --time 2m --json; [ $? -le 1 ]'
	json '.stats.iterations > 0'
	inside 1 trixie scripts/run repro --json corpus/forget-ah.rxe
	json '.findings[0].leaked[0].resource == "pool:ah"'
	lacks err booting
}

test_debian_13_passes_the_everyday_tests() {
	set_up trixie
	inside 0 trixie scripts/test
}

test_sid_resumes_a_guest_and_the_seeds_give_their_verdicts() {
	set_up sid
	inside 0 sid apt-get -qq -y --no-install-recommends install jq
	inside 0 sid build/rxefuzz repro corpus/verbs.rxe
	lacks err "each guest will boot"
	inside 0 sid build/rxefuzz repro corpus/verbs.rxe
	lacks err booting
	inside 0 sid bash tests/guest/corpus.sh
}

test_sid_runs_every_newer_op_on_linux_7() {
	set_up sid
	inside 0 sid apt-get -qq -y --no-install-recommends install jq
	inside 0 sid scripts/fetch-kernel 7.3
	inside 0 sid env ALL_SUPPORTED=1 KERNEL="$(cat out)" bash tests/guest/newer_ops.sh
	inside 0 sid bash tests/full/known_bugs.sh rdma_core_65
	lacks out untested,
}

test_sid_passes_the_everyday_tests() {
	set_up sid
	inside 0 sid scripts/test
}

test_a_guest_starts_with_a_red_hat_style_loader() {
	local libraries=$ROOTS/conda/x86_64-conda-linux-gnu/sysroot/lib64 name mounts=
	# The programs were built for this host's C library, so the other must be no older.
	[ -d "$libraries" ] || expect_exit 0 micromamba create -y --no-deps -p "$ROOTS/conda" \
		-c conda-forge "sysroot_linux-64>=$(getconf GNU_LIBC_VERSION | cut -d' ' -f2)"
	expect_exit 0 "$libraries/ld-linux-x86-64.so.2" --help
	lacks out "x86_64-linux-gnu (system search path)"
	# One process makes all the mounts, since no program can start while they do not match.
	for name in ld-linux-x86-64.so.2 libc.so.6 libm.so.6; do
		mounts+="$(realpath "$libraries/$name") $(realpath "$(gcc -print-file-name=$name)") none bind"$'\n'
	done
	echo "$mounts" >fstab
	# shellcheck disable=SC2016
	expect_exit 0 unshare -rm bash -ec 'mount --all --fstab fstab; exec "$@"' - \
		"$RXEFUZZ" repro "$ROOT/corpus/connect.rxe"
	contains out clean
}

run_tests
