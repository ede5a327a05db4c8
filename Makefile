# make            the daemon, its workers, libfftd and fftctl, in build/
# make deps       install what the build and the tests need (Debian)
# make demo       run a transform through a private daemon
# make install    install under PREFIX, or DESTDIR/PREFIX; `make uninstall` undoes it
# make deb        Debian packages, in build/deb/
# make wheel      the Python package, in build/
# make test       the tests, most of them under ASan and UBSan; no GPU needed
# make test-gpu   the same tests on the CUDA worker; docs/testing.md lists the longer runs
# make fuzz       libFuzzer on everything that reads untrusted input
# make bench      fftd beside its peers
# make lint       the rooms of .ci/rooms, clang-format, clang-tidy, ruff and mypy
#
# CUDA=/prefix chooses a toolkit, and CUDA= builds without one. SYSTEMD= builds without libsystemd.
# RECORDINGS= builds without fftctl spectrum and spectrogram, and so without FFmpeg and cairo.
# INIH=/directory compiles inih from its source, where there is no package of it.
# PREBUILT=1 runs tests and benchmarks from a build directory that was made on another machine.

VERSION := 0.2.0
SONAME  := libfftd.so.0

BUILD      ?= build
PREFIX     ?= /usr/local
LIBDIR     := $(PREFIX)/lib
LIBEXECDIR := $(PREFIX)/libexec/fftd
SYSCONFDIR := $(if $(filter /usr /usr/local,$(abspath $(PREFIX))),,$(PREFIX))/etc
# Where programs look for libfftd: in the build, or once installed. Empty leaves it to the loader.
RPATH      := $$ORIGIN:$$ORIGIN/..:$(LIBDIR)
# conda's pkg-config would look for libraries there.
unexport PREFIX

SYSTEMD ?= $(shell pkg-config --exists libsystemd 2>/dev/null && echo yes)

# A build remembers its toolkit, which `sudo make install` would not find on its own PATH.
TOOLKIT := $(BUILD)/obj/toolkit
CUDA    ?= $(patsubst %/bin/nvcc,%,$(wildcard $(addsuffix /bin/nvcc,$(file <$(TOOLKIT))) \
             $(shell command -v nvcc) /usr/local/cuda/bin/nvcc))

# The worker needs CUDA 12. The first of those toolkits that is not older is used.
cuda_release  = $(shell $(1)/bin/nvcc --version | sed -n 's/.*release \([0-9.]*\).*/\1/p')
unless_old    = $(if $(filter 7.% 8.% 9.% 10.% 11.%,$(2)), \
                  $(warning Not using CUDA $(2) in $(1): the CUDA worker needs 12.0 or later),$(1))
override CUDA := $(firstword $(foreach dir,$(CUDA),$(call unless_old,$(dir),$(call cuda_release,$(dir)))))

CFLAGS   ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla \
            $(if $(WERROR),-Werror)
SANITIZERS = $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all \
               -fno-omit-frame-pointer)
# Expanded late, so that `make deps demo` asks pkg-config only after installing it.
pkg_cflags = $(shell pkg-config --cflags $(1))
pkg_libs   = $(shell pkg-config --libs $(1))
INCLUDES   = -D_GNU_SOURCE -DFFTD_VERSION='"$(VERSION)"' -DLIBEXECDIR='"$(LIBEXECDIR)"' \
             -DSYSCONFDIR='"$(SYSCONFDIR)"' -I. -Iclient/include -isystem $(BUILD)/gen \
             $(if $(SYSTEMD),,-isystem conf/without-systemd) $(INIH:%=-isystem %) $(CPPFLAGS)
# GCC on x86 would clear each small struct with `rep stos`, which is slow to start.
TUNING    := $(shell $(CC) -mstringop-strategy=libcall -E - </dev/null >/dev/null 2>&1 && \
               echo -mstringop-strategy=libcall)
COMPILE    = $(CC) -std=c11 -pthread -fPIC -fno-semantic-interposition $(INCLUDES) $(WARNINGS) \
             $(TUNING) $(SANITIZERS) $(CFLAGS) -MMD -MP
LINK       = $(CC) -pthread -Wl,--as-needed $(SANITIZERS) $(CFLAGS) $(LDFLAGS)

objects = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(wildcard $(1))))
built   = $(if $(PREBUILT),,$(1))

PROGRAMS := $(addprefix $(BUILD)/,fftd fftd-worker-cpu $(if $(CUDA),fftd-worker-cuda) fftctl \
              libfftd.so fftd.pc)

.PHONY: all clean deps lint
.DELETE_ON_ERROR:
.SECONDARY:

all: $(PROGRAMS)

clean:
	rm -rf $(BUILD)

# ---- Shared code ----

GENERATED := $(BUILD)/gen/fftd.pb-c.h $(BUILD)/gen/control.pb-c.h
PROTO     := $(BUILD)/obj/libproto.a
# Newer releases of protobuf-c are only a plug-in for protoc.
PROTOC    ?= $(if $(shell command -v protoc-c),protoc-c,protoc)

$(GENERATED) $(GENERATED:.h=.c) &: proto/fftd.proto daemon/control/control.proto
	@mkdir -p $(@D)
	$(PROTOC) -Iproto -Idaemon/control --c_out=$(@D) $(notdir $^)

$(BUILD)/obj/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

$(BUILD)/obj/%.pb-c.o: $(BUILD)/gen/%.pb-c.c $(GENERATED)
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

$(PROTO): $(call objects,proto/*/*.c) $(BUILD)/obj/fftd.pb-c.o
	rm -f $@
	$(AR) rcs $@ $^

# ---- The daemon and its workers ----

DAEMON   := $(filter-out $(BUILD)/obj/daemon/worker/%,$(call objects,daemon/*.c daemon/*/*.c))
COMPILER := $(call objects,daemon/worker/compile/*.c)
ENGINE   := $(call objects,daemon/worker/*.c daemon/worker/run/*.c) $(COMPILER) \
            $(BUILD)/obj/control.pb-c.o $(PROTO)

DAEMON_LIBS = libuv $(if $(INIH),,inih) $(if $(SYSTEMD),libsystemd) libprotobuf-c

$(BUILD)/fftd: $(DAEMON) $(call objects,$(INIH:%=%/ini.c)) $(BUILD)/obj/control.pb-c.o $(PROTO)
	$(LINK) -o $@ $^ $(call pkg_libs,$(DAEMON_LIBS)) -lm -lrt

CPU_BACKEND := $(call objects,daemon/worker/backend/cpu/*.c)
FFTW_LIBS    = -lfftw3_threads -lfftw3f_threads $(call pkg_libs,fftw3 fftw3f)

# These let loops be vectorised, and change no value. Clang would warn of each that it leaves scalar.
$(addprefix $(BUILD)/obj/daemon/worker/backend/cpu/,loops_%.o maps_%.o sweeps_%.o) \
$(BUILD)/obj/proto/problem/convert.o: \
	COMPILE += -fopenmp-simd -fno-math-errno -fno-trapping-math -Wno-pass-failed
$(BUILD)/obj/daemon/worker/backend/cpu/sweeps_%.o: COMPILE += -ffp-contract=fast

$(BUILD)/fftd-worker-cpu: $(CPU_BACKEND) $(ENGINE)
	$(LINK) -o $@ $^ $(FFTW_LIBS) $(call pkg_libs,libprotobuf-c) -lm

ifneq ($(CUDA),)
NVCC        := $(CUDA)/bin/nvcc
CUDA_LIBDIR := $(dir $(firstword $(wildcard $(addsuffix /libcufft.so, \
                 $(CUDA)/lib64 $(CUDA)/lib $(CUDA)/targets/*/lib $(CUDA)/lib/*-linux-gnu))))
CUDA_CFLAGS := $(addprefix -isystem ,$(filter-out /usr/include, \
                 $(wildcard $(CUDA)/include $(CUDA)/targets/*/include)))
CUDA_LIBS   := -L$(CUDA_LIBDIR) -Wl,-rpath,$(CUDA_LIBDIR) -lcufft -lcudart
# Machine code for every generation that the toolkit knows, and PTX for those to come.
CUDA_ARCH   ?= all-major

$(BUILD)/obj/daemon/worker/backend/cuda/%.o: INCLUDES += $(CUDA_CFLAGS)
# The assembler embeds it, unseen by -MMD.
$(BUILD)/obj/daemon/worker/backend/cuda/source.o: daemon/worker/backend/cuda/skeleton.cuh

$(BUILD)/obj/%.o: %.cu
	@mkdir -p $(@D)
	$(NVCC) -std=c++17 -O2 -arch=$(CUDA_ARCH) -Wno-deprecated-gpu-targets -I. -MMD -MP \
		-Xcompiler -fPIC,-Wall,-Wextra $(if $(WERROR),-Werror all-warnings) -c -o $@ $<

$(BUILD)/fftd-worker-cuda: $(call objects,$(addprefix daemon/worker/backend/cuda/,*.c *.cu)) $(ENGINE)
	$(LINK) -o $@ $^ $(CUDA_LIBS) $(call pkg_libs,libprotobuf-c) -lstdc++ -ldl -lm
	@echo $(abspath $(CUDA)) >$(TOOLKIT)
endif

# ---- The client side ----

# Links a program in $(BUILD), or one directory below it, against the library beside fftd.
LIBFFTD := -L$(BUILD) -lfftd $(RPATH:%=-Wl,-rpath,'%')

# nodelete: the fork handlers and the threads must outlive a dlclose().
$(BUILD)/$(SONAME): $(call objects,client/lib/*.c client/lib/*/*.c) $(PROTO) client/lib/libfftd.map
	$(LINK) -shared -Wl,-soname,$(SONAME),-z,nodelete,--version-script=client/lib/libfftd.map \
		-o $@ $(filter-out %.map,$^) $(call pkg_libs,libprotobuf-c) -lm

$(BUILD)/libfftd.so: $(BUILD)/$(SONAME)
	ln -sf $(SONAME) $@

# $(call pkg_config_file,INCLUDEDIR,LIBDIR)
pkg_config_file = sed -e 's|@INCLUDEDIR@|$(1)|; s|@LIBDIR@|$(2)|; s|@VERSION@|$(VERSION)|' \
                    $(if $(RPATH),,-e 's| -Xlinker [^ ]*||') client/lib/fftd.pc.in

# Describes the library where it was built: PKG_CONFIG_PATH=build pkg-config --libs fftd
$(BUILD)/fftd.pc: client/lib/fftd.pc.in Makefile
	@mkdir -p $(@D)
	$(call pkg_config_file,$(CURDIR)/client/include,$(abspath $(BUILD))) >$@

fftctl_rooms = $(call objects,$(1:%=client/fftctl/%/*.c))

$(BUILD)/obj/client/fftctl/admin/screen.o: INCLUDES += $(filter -I%,$(call pkg_cflags,ncursesw))

$(BUILD)/fftctl: $(call fftctl_rooms,admin bench cli formats run signal) \
                 $(call objects,client/fftctl/main.c) $(PROTO) $(BUILD)/libfftd.so
	$(LINK) -o $@ $(filter %.o %.a,$^) $(LIBFFTD) $(call pkg_libs,jansson ncursesw libprotobuf-c) -lm

# ---- Examples, tests and checks ----

-include $(wildcard client/*/*.mk conf/*.mk) tests/tests.mk $(wildcard tests/*/*.mk) .ci/checks.mk
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
