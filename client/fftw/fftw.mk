# libfftd-fftw.so. It takes only its header from FFTW, and finds libfftd in its own directory.

all: $(BUILD)/libfftd-fftw.so

$(BUILD)/libfftd-fftw.so: $(call objects,client/fftw/*.c) $(PROTO) $(BUILD)/libfftd.so \
                          client/fftw/libfftd-fftw.map
	$(LINK) -shared -Wl,-soname,$(@F),-z,defs,--version-script=$(filter %.map,$^) \
		-o $@ $(filter %.o %.a,$^) -L$(BUILD) -lfftd -Wl,-rpath,'$$ORIGIN' -lm
