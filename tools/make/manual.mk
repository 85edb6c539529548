# The man page, the completions and docs/commands.md are written from the program's option tables.

MANUAL := $(BUILD)/manual.man $(BUILD)/manual.bash $(BUILD)/manual.zsh

.PHONY: docs lint-docs
all: $(MANUAL)
lint: lint-docs

$(BUILD)/manual: $(call objects_of,$(call sources_in,tools/manual,*.c)) \
		$(filter-out %/main.o,$(COMMAND_OBJECTS)) $(BUILD)/libcore.a
	$(LINK)

$(MANUAL) $(BUILD)/manual.markdown: $(BUILD)/manual.%: $(BUILD)/manual
	$(call brief,GEN) $< $* >$@

docs: $(BUILD)/manual.markdown
	cp $< docs/commands.md

lint-docs: $(BUILD)/manual.markdown
	@cmp -s $< docs/commands.md || { echo 'docs/commands.md is stale: run `make docs`.' >&2; exit 1; }
