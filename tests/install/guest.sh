# shellcheck shell=bash
# A throwaway Debian machine in $root. It has the packages in /test/deb, and this directory in /test.

# new_guest BUILD: replaces the previous one.
new_guest() {
	((EUID == 0)) || fail "running a guest needs root"
	[[ -z ${root:-} ]] || rm -rf --one-file-system "$root"
	root=$(mktemp -d /var/tmp/fftd-guest.XXXXXX)
	trap 'rm -rf --one-file-system "$root"' EXIT

	tar -C "$root" -xf "$1/guest.tar"
	mkdir -p "$root/test/deb"
	cp tests/install/* client/examples/hello.c "$root/test"
	cp "$1"/deb/*.deb "$root/test/deb"
	rm -f "$root"/test/deb/*-dbgsym_*
	chmod -R a+rX "$root/test"
}

# in_guest [OPTION...] COMMAND...: neither option asks anything of a systemd on the host.
in_guest() {
	systemd-nspawn --quiet --register=no --keep-unit --directory="$root" --machine="fftd-test-$$" \
		--resolv-conf=copy-host --console=pipe --setenv=DEBIAN_FRONTEND=noninteractive "$@" </dev/null
}
