# make fuzz [SECONDS=600] [ONLY=config,npy]   libFuzzer, under ASan and UBSan; -j runs several
# make fuzz-briefly                           each target for a moment
# Both install clang if need be. What they build, learn and find is kept in build/fuzz.

.PHONY: fuzz fuzz-briefly fuzz-packages fuzz-programs

SECONDS ?= 600
FUZZ_CC ?= clang-14

comma        := ,
FUZZ_TARGETS := $(or $(subst $(comma), ,$(ONLY)),messages ring replies descriptions programs config npy sigmf)

fuzz fuzz-briefly: fuzz-packages
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/fuzz CC=$(FUZZ_CC) CUDA= \
		SANITIZE=address,undefined,fuzzer-no-link CFLAGS='-O1 -gline-tables-only' \
		SECONDS=$(if $(filter fuzz,$@),$(SECONDS),1) $(addprefix fuzz/,$(FUZZ_TARGETS))

fuzz-packages:
	@test -f "$$($(FUZZ_CC) -print-file-name=libclang_rt.fuzzer-$$(uname -m).a 2>/dev/null)" || \
		.ci/install clang-14 libclang-rt-14-dev

# ---- In the make that those start ----

fuzz/%: $(BUILD)/%/fuzzer
	@tests/fuzz/run $(<D) $(SECONDS)

$(BUILD)/%/fuzzer: $(BUILD)/obj/tests/fuzz/%.o $(BUILD)/obj/tests/fuzz/fuzz.o
	@mkdir -p $(@D)
	$(LINK) -fsanitize=fuzzer -o $@ $^ $(FUZZ_LIBS) -lm

# With all its loops specialised and sanitized, this one file would be a quarter of the build.
ifneq ($(findstring fuzzer,$(SANITIZE)),)
$(BUILD)/obj/proto/problem/convert.o: CPPFLAGS += -Dalways_inline=noinline
endif

fuzzed = $(call objects,$(addsuffix .c,$(1)))

FUZZ_FORMATS := $(call fuzzed,client/fftctl/cli/text client/fftctl/formats/*)

$(BUILD)/npy/fuzzer: $(FUZZ_FORMATS) $(PROTO)

$(BUILD)/sigmf/fuzzer: FUZZ_LIBS = $(call pkg_libs,jansson)
$(BUILD)/sigmf/fuzzer: $(call fuzzed,client/fftctl/inputs/raw client/fftctl/inputs/sigmf_meta) \
                       $(FUZZ_FORMATS) $(PROTO)

$(BUILD)/config/fuzzer: FUZZ_LIBS = -Wl,--wrap=getgrnam,--wrap=getpwnam $(call pkg_libs,inih)
$(BUILD)/config/fuzzer: $(call objects,daemon/config/*.c) $(PROTO)

$(BUILD)/descriptions/fuzzer: FUZZ_LIBS = $(call pkg_libs,libprotobuf-c)
$(BUILD)/descriptions/fuzzer: $(call fuzzed,tests/support/bounds tests/support/samples) $(COMPILER) \
                              $(PROTO)

$(BUILD)/programs/fuzzer: FUZZ_LIBS = $(call pkg_libs,libprotobuf-c)
$(BUILD)/programs/fuzzer: $(call fuzzed,tests/support/bounds tests/support/invent) $(COMPILER) $(PROTO)

$(BUILD)/replies/fuzzer: FUZZ_LIBS = -Wl,--wrap=clock_gettime,--wrap=address_connect \
                                     -Wl,--wrap=poll_until,--wrap=spin_pause $(call pkg_libs,libprotobuf-c)
$(BUILD)/replies/fuzzer: $(call objects,client/lib/*/*.c) $(PROTO)

# All of fftd, except where it meets the machine: scene.c and puppet.c stand in for those parts.
FUZZ_SCENES := $(BUILD)/messages/fuzzer $(BUILD)/ring/fuzzer

$(FUZZ_SCENES): FUZZ_LIBS = -Wl,--wrap=clock_gettime,--wrap=getsockopt,--wrap=uv_signal_start \
                            -Wl,--wrap=uv_queue_work \
                            $(call pkg_libs,libuv inih libsystemd libprotobuf-c)
$(FUZZ_SCENES): $(call fuzzed,$(addprefix tests/fuzz/,caller puppet scene) tests/support/samples) \
                $(filter-out $(call fuzzed,$(addprefix daemon/,main host/closer host/listener host/lock host/process)), \
                  $(DAEMON)) $(BUILD)/obj/control.pb-c.o $(PROTO)
