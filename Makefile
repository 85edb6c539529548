# Targets: all, setup, demo, test, conformance, bench, lint, fuzz, docs, install, uninstall, deb,
# dist, clean. See the README.
#
#   BUILD=DIR        where to build (default: build)
#   SANITIZE=LIST    build with -fsanitize=LIST
#   WERROR=1         make warnings errors
#   HARDEN=          leave hardening to CFLAGS and LDFLAGS
#   V=1              print whole commands

BUILD ?= build
PYTHON ?= python3
CFLAGS ?= -O2 -g
HARDEN ?= 1

# Use all cores, unless -j says otherwise or two goals could race, as in `make clean all`.
ifeq ($(filter -j%,$(MAKEFLAGS) $(shell echo "$$MAKEFLAGS"))$(word 2,$(MAKECMDGOALS:setup=)),)
MAKEFLAGS += -j$(shell nproc)
endif

# A recipe that starts with $(call brief,WORD) prints WORD and its target in place of its command.
SILENT := $(findstring s,$(firstword -$(MAKEFLAGS)))
brief = $(if $(V)$(SILENT),,@printf '  %-4s%s\n' $(1) '$@';)

LIBRARIES := libdw libelf libzstd libxml-2.0 zlib liblzma libdeflate
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	-Wundef -Wwrite-strings -Wno-missing-field-initializers $(if $(WERROR),-Werror)
SANITIZERS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all \
	-fno-omit-frame-pointer)

# These come before the user's flags, which therefore win. Fortification needs optimization, hides
# faults from the sanitizers, and cannot be defined twice.
FORTIFY := $(if $(and $(filter-out -O0,$(lastword $(filter -O%,$(CFLAGS)))), \
	$(if $(SANITIZE)$(findstring _FORTIFY_SOURCE,$(CPPFLAGS) $(CFLAGS)),,yes)), \
	-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
if_accepted = $(shell $(CC) -Werror $(1) -S -o /dev/null -x c /dev/null 2>/dev/null && echo $(1))
HARDENING = $(eval HARDENING := $(if $(HARDEN),-fPIE -fstack-protector-strong $(FORTIFY) \
	$$(call if_accepted,-fstack-clash-protection) $$(call if_accepted,-fcf-protection)))$(HARDENING)
LINK_HARDENING := -pie -Wl,-z,relro,-z,now,-z,noexecstack

# Expanded late, so that `make setup all` asks pkg-config after the packages are in.
PKG_CONFIG ?= pkg-config
ask_for = $(shell $(PKG_CONFIG) $(1) $(LIBRARIES))$(if $(filter 0,$(.SHELLSTATUS)),, \
	$(error Libraries are missing. On Debian, `make setup` installs them; see docs/installing.md))
LIBRARY_CFLAGS = $(eval LIBRARY_CFLAGS := \
	$$(patsubst -I%,-isystem %,$$(call ask_for,--cflags)))$(LIBRARY_CFLAGS)
LIBRARY_LIBS = $(eval LIBRARY_LIBS := $$(call ask_for,--libs))$(LIBRARY_LIBS)
ALL_CPPFLAGS = -I. -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 $(LIBRARY_CFLAGS) $(CPPFLAGS)
ALL_CFLAGS = -std=gnu11 -pthread -ffunction-sections -ffile-prefix-map='$(CURDIR)'=. $(WARNINGS) \
	$(HARDENING) $(SANITIZERS) $(CFLAGS)
ALL_LDFLAGS = -pthread -Wl,--as-needed,--gc-sections $(if $(HARDEN),$(LINK_HARDENING)) \
	$(SANITIZERS) $(LDFLAGS)
ALL_LIBS = $(LIBRARY_LIBS) -liberty -lm $(LDLIBS)
LINK = $(call brief,LD) $(CC) $(CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(ALL_LIBS)

sources_in = $(sort $(shell find $(1) -name '$(2)' 2>/dev/null))
objects_of = $(patsubst %.c,$(BUILD)/%.o,$(1))

CORE_OBJECTS := $(call objects_of,$(call sources_in,base formats analyzer render,*.c))
COMMAND_OBJECTS := $(call objects_of,$(call sources_in,tools/reflame,*.c))
SUPPORT_OBJECTS := $(call objects_of,$(call sources_in,tests/support,*.c))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(call sources_in,tests,test_*.c))

.PHONY: all test clean
.DELETE_ON_ERROR:

all: $(BUILD)/reflame

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(call brief,CC) $(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/libcore.a: $(CORE_OBJECTS)
$(BUILD)/libsupport.a: $(SUPPORT_OBJECTS)
$(BUILD)/%.a:
	@mkdir -p $(@D)
	@rm -f $@
	$(call brief,AR) $(AR) qcsT $@ $^

$(BUILD)/reflame: $(COMMAND_OBJECTS) $(BUILD)/libcore.a
	$(LINK)

$(UNIT_TESTS): %: %.o $(BUILD)/libsupport.a $(BUILD)/libcore.a
	$(LINK) -lcmocka

# ONLY=TEXT runs the test files whose path holds TEXT.
test: all $(UNIT_TESTS)
	$(PYTHON) tests/run.py --build $(BUILD) $(ONLY)

clean:
	rm -rf $(BUILD)

include $(sort $(wildcard tools/make/*.mk))
-include $(call sources_in,$(addprefix $(BUILD)/,$(LINTED_FOLDERS)),*.d)
