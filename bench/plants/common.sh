# What bench/races and bench/recall share. They set $bench and $folder first.
# shellcheck shell=bash disable=SC2154

rxefuzz=${RXEFUZZ_BUILD:-$bench/../build}/rxefuzz
source=$("$bench/../scripts/fetch-kernel" --source 7.3)

# header RULE NAME
header() {
	sed -n "s/^# $2: //p" "$1"
}

device_of() {
	header "$1" device | grep . || echo rxe
}

# build_kernel NAME [OPTION...]: builds a memory kernel in the folder, unless it is there.
build_kernel() {
	[ -d "$folder/$1" ] || "$rxefuzz" kernel build --source "$source" --profile memory "${@:2}" -o "$folder/$1"
}

# run_while PID COMMAND...: waits for that child, and ends it once the command fails.
run_while() {
	until timeout 2 tail --pid "$1" -f /dev/null; do
		"${@:2}" || kill "$1" 2>/dev/null || true
	done
	wait "$1" || true
}
