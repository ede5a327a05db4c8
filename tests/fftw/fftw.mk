# make test-fftw            libfftd-fftw.so beside plain FFTW
# make test-fftw-programs   Debian's Octave and ImageMagick with it; installs them if need be

FFTW_TEST_PROGRAMS := $(addprefix $(BUILD)/tests/fftw-,impulse impulse.so copy_plan.so)
FFTW_PYTEST = FFTD_BUILD=$(BUILD) $(or $(PYTHON),/usr/bin/python3) -B -m pytest -q -rs \
              -p no:cacheprovider

.PHONY: test-fftw test-fftw-programs

test-programs: $(FFTW_TEST_PROGRAMS)

$(BUILD)/tests/fftw-impulse: $(BUILD)/obj/tests/fftw/impulse.o
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(call pkg_libs,fftw3f) -lm

$(BUILD)/tests/fftw-%.so: $(BUILD)/obj/tests/fftw/%.o
	@mkdir -p $(@D)
	$(LINK) -shared -o $@ $^ $(call pkg_libs,fftw3f) -lm

test-fftw: $(call built,all $(FFTW_TEST_PROGRAMS))
	$(FFTW_PYTEST) tests/fftw

test-fftw-programs: $(call built,all)
	@.ci/install octave imagemagick
	$(FFTW_PYTEST) tests/fftw/test_programs.py
