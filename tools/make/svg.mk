# The style sheets and scripts of the SVG and of the page become C arrays, less their comments and
# indentation.

VIEWER_SCRIPTS := $(call sources_in,render/svg/viewer,*.js)
VIEWER_STYLES := render/svg/viewer/picture.css render/svg/viewer/viewer.css
# Each start.js runs at once, so it comes last.
SVG_SCRIPTS := render/svg/start.js
PAGE_SCRIPTS := $(filter-out %/start.js,$(call sources_in,render/html/page,*.js)) \
	render/html/page/start.js
PAGE_STYLES := render/html/page/page.css

# usage: $(call embed,ARRAY,FIRST_LINE,FILES)
embed = echo 'const unsigned char $(1)[] = {'; \
	{ echo '$(2)'; sed -E 's/^ +//; /^(\/\*.*\*\/|\/\/.*|)$$/d; /^\/\*/{/\*\//!d}; /^\*( |\/|$$)/d' $(3); } | \
	od -An -v -tu1 | sed -E 's/([0-9]+)/\1,/g'; echo '0};'

$(BUILD)/render/svg/embedded.c: $(VIEWER_SCRIPTS) $(VIEWER_STYLES) $(SVG_SCRIPTS) $(PAGE_SCRIPTS) \
		$(PAGE_STYLES) tools/make/svg.mk
	@mkdir -p $(@D)
	@{ $(call embed,viewer_style,,$(VIEWER_STYLES)); \
		$(call embed,viewer_script,"use strict";,$(VIEWER_SCRIPTS)); \
		$(call embed,svg_script,,$(SVG_SCRIPTS)); \
		$(call embed,page_style,,$(PAGE_STYLES)); \
		$(call embed,page_script,,$(PAGE_SCRIPTS)); } > $@

$(BUILD)/render/svg/embedded.o: $(BUILD)/render/svg/embedded.c | $(filter setup,$(MAKECMDGOALS))
	$(call brief,CC) $(CC) $(ALL_CFLAGS) -c -o $@ $<

$(BUILD)/libcore.a: $(BUILD)/render/svg/embedded.o
