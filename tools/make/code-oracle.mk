# The program that compares code analysis with unwind tables. See docs/code-analysis.md.

$(BUILD)/code-oracle: $(call objects_of,$(call sources_in,tools/code_oracle,*.c)) $(BUILD)/libcore.a
	$(LINK)

test conformance: $(BUILD)/code-oracle
