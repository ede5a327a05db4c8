# make test-examples runs every example. It installs Octave and Mono, which `make deps` leaves out.

.PHONY: test-examples example-packages

example-packages:
	@.ci/install octave octave-dev mono-mcs mono-runtime libmono-system-numerics4.0-cil

test-examples: $(call built,all example-packages)
	FFTD_BUILD=$(BUILD) $(or $(PYTHON),/usr/bin/python3) -B -m pytest -q -rs -p no:cacheprovider \
		tests/examples
