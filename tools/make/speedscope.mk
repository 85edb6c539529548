# `make conformance` opens an export in speedscope, which Debian does not package.

.PHONY: speedscope
speedscope: $(BUILD)/npm/node_modules/speedscope/package.json

$(BUILD)/npm/node_modules/speedscope/package.json:
	npm install --prefix $(BUILD)/npm --no-save --no-audit --no-fund --ignore-scripts \
		speedscope@1.25.0
