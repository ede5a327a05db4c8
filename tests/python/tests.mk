# make test-python   the Python package as it is installed: its wheel, SciPy's own tests, and Dask.
#                    It downloads packages from PyPI. PYTHONS='python3.10 ...' adds interpreters.

.PHONY: test-python

PYTHON_VENV := $(BUILD)/python-venv

bench-programs: python-package

$(PYTHON_VENV)/installed: tests/python/slow/requirements.txt | $(WHEEL_VENV)/bin/pip
	/usr/bin/python3 -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --requirement $<
	@touch $@

test-python: $(PROGRAMS) wheel $(PYTHON_VENV)/installed
	FFTD_BUILD=$(BUILD) FFTD_TEST_PYTHONS='$(PYTHONS)' MAKEFLAGS= $(PYTHON_VENV)/bin/python -B \
		-m pytest -q -rsP --show-capture=stdout -p no:cacheprovider tests/python/slow
