# `make fuzz` runs each tests/fuzz/fuzz_NAME.c under libFuzzer with ASan and UBSan.
#
#   FUZZ_SECONDS=N   for each target (default: 60)
#   ONLY='NAME...'   only these targets

FUZZ_SECONDS ?= 60
FUZZ_CC ?= clang
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_NAMES := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_TARGETS := $(FUZZ_NAMES:%=$(BUILD)/tests/fuzz/fuzz_%)

$(FUZZ_TARGETS): %: %.o $(BUILD)/tests/fuzz/entry.o $(BUILD)/libsupport.a $(BUILD)/libcore.a
	$(LINK) -lcmocka

# Built without libFuzzer, they replay their seeds.
test: $(FUZZ_TARGETS)

.PHONY: fuzz
fuzz: CHOSEN = $(or $(ONLY),$(FUZZ_NAMES))
fuzz:
	$(MAKE) BUILD=$(FUZZ_BUILD) CC='$(FUZZ_CC)' SANITIZE=fuzzer-no-link,address,undefined \
		WERROR= CFLAGS='-O1 -g' CPPFLAGS=-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION \
		LDFLAGS=-fsanitize=fuzzer $(CHOSEN:%=$(FUZZ_BUILD)/tests/fuzz/fuzz_%)
	$(PYTHON) tests/fuzz/run.py --build $(FUZZ_BUILD) --seconds $(FUZZ_SECONDS) $(CHOSEN)
