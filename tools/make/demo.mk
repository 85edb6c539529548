# Draw flamegraph.svg from a small recording. It needs neither perf nor anything of this machine's.

.PHONY: demo
demo: all
	@mkdir -p $(BUILD)/demo
	tar -xf testdata/demo/demo.tar.xz -C $(BUILD)/demo
	$(BUILD)/reflame $(BUILD)/demo/perf.data --symbol-dir $(BUILD)/demo/app
	@echo 'Open file://$(CURDIR)/flamegraph.svg in a browser.'
