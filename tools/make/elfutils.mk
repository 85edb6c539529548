# `make test-elfutils` builds against conda-forge's elfutils, which is newer than Debian's, and runs
# the tests of the code that calls it.

NEW_ELFUTILS = $(abspath $(REFLAME_CONDA))/elfutils-new
ELFUTILS_BUILD = $(BUILD)/elfutils

# The links keep the headers of the environment's other libraries out of the build.
.PHONY: test-elfutils
test-elfutils:
	@test -d '$(NEW_ELFUTILS)' || { echo 'Run `make setup test-elfutils`.' >&2; exit 1; }
	@mkdir -p $(ELFUTILS_BUILD)/include $(ELFUTILS_BUILD)/lib
	@ln -sf '$(NEW_ELFUTILS)'/include/{elfutils,dwarf.h,gelf.h,libelf.h} $(ELFUTILS_BUILD)/include
	@ln -sf '$(NEW_ELFUTILS)'/lib/lib{dw,elf}.so{,.1} $(ELFUTILS_BUILD)/lib
	$(MAKE) test BUILD=$(ELFUTILS_BUILD) ONLY='.c test_inlines test_debug_files' \
		CPPFLAGS='-isystem $(ELFUTILS_BUILD)/include' \
		LDFLAGS='-L$(ELFUTILS_BUILD)/lib -Wl,-rpath,$(NEW_ELFUTILS)/lib'
test-elfutils: SHELL := bash
