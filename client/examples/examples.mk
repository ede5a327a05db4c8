EXAMPLES := $(patsubst client/%.c,$(BUILD)/%,$(wildcard client/examples/*.c))

.PHONY: demo

all: $(EXAMPLES)

$(EXAMPLES): $(BUILD)/examples/%: $(BUILD)/obj/client/examples/%.o $(BUILD)/libfftd.so
	@mkdir -p $(@D)
	$(LINK) -o $@ $< $(LIBFFTD) -lm

demo: $(call built,all)
	$(BUILD)/fftctl run -- sh -c '$(BUILD)/examples/hello && echo && $(BUILD)/fftctl status'
