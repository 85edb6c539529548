# Measurements on real programs, which are recorded into WORKLOADS unless they are there already.
# ONLY=PART selects parts: see docs/testing.md.

WORKLOADS ?= $(BUILD)/workloads

.PHONY: bench accuracy
bench accuracy: all
	$(PYTHON) -m tools.$@ --reflame $(BUILD)/reflame --workloads $(WORKLOADS) $(ONLY)
