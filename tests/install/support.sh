# shellcheck shell=bash
# What the tests of the installation share. The first command that fails ends a test.
set -Eeuo pipefail
shopt -s inherit_errexit
trap 'echo "FAILED: $BASH_COMMAND, in ${FUNCNAME[*]:-main}, at lines $LINENO ${BASH_LINENO[*]}" >&2' ERR
unset MAKEFLAGS MFLAGS MAKELEVEL FFTD_SOCKET XDG_RUNTIME_DIR

# check FUNCTION: runs it, under its name in words.
check() {
	echo "- ${1//_/ }"
	"$1"
}

fail() {
	echo "$*" >&2
	return 1
}

same() {
	[[ $1 == "$2" ]] || fail "expected \"$2\", got \"$1\""
}

contains() {
	[[ $1 == *"$2"* ]] || fail "expected \"$2\" in: $1"
}

# refused TEXT COMMAND...: it must fail, and say that.
refused() {
	local output
	if output=$(trap - ERR; "${@:2}" 2>&1); then
		fail "this should have failed: ${*:2}"
	fi
	contains "$output" "$1"
}

# eventually COMMAND...: for what systemd does in its own time.
eventually() {
	local deadline=$((SECONDS + 20))
	until "$@"; do
		((SECONDS < deadline)) || fail "still false after 20 s: $*"
		sleep 0.1
	done
}

# compile SOURCE PROGRAM: as a user of the installed library would.
compile() {
	local flags
	read -ra flags <<<"$(pkg-config --cflags --libs fftd)"
	cc -Wall -Werror -o "$2" "$1" "${flags[@]}" -lm
}

# units_pass SERVICE...: systemd has nothing to say about them, and rates the first 2.5 or lower.
units_pass() {
	same "$(systemd-analyze verify "$@" 2>&1)" ""
	systemd-analyze security --offline=true --threshold=25 "$1" | tail -n 1
}
