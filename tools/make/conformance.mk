# The checks that need the reference recordings. ONLY=TEXT selects files, as for `make test`.

REFLAME_SHARED ?= ../shared
export REFLAME_SHARED

.PHONY: conformance
conformance: all $(BUILD)/tests/formats/dwarf/test_cfi_against_libdw
	@test -d '$(REFLAME_SHARED)/recordings' || { \
		echo 'No reference recordings in $(REFLAME_SHARED): name their folder in REFLAME_SHARED.' \
			'`make test` runs without them.' >&2; exit 1; }
	$(PYTHON) tests/run.py --build $(BUILD) --conformance $(ONLY)
