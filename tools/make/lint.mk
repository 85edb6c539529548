# `make lint` runs every linter; each is also a target of its own.

SOURCE_FOLDERS := base formats analyzer render tools
LINTED_FOLDERS := $(SOURCE_FOLDERS) tests
LINTERS := lint-layers lint-format lint-shell lint-python lint-script lint-tidy
# Debian's eslint finds its modules only under Debian's own build of Node.js, unless told.
ESLINT ?= NODE_PATH=/usr/share/nodejs:/usr/lib/nodejs eslint

.PHONY: lint $(LINTERS)
lint: $(LINTERS)
$(LINTERS): | $(filter setup,$(MAKECMDGOALS))

lint-layers:
	tools/lint/layers.sh
	$(PYTHON) tools/lint/include_cycles.py $(SOURCE_FOLDERS)
	tools/lint/struct_names.sh $(SOURCE_FOLDERS)

lint-format:
	@echo clang-format
	@clang-format --dry-run -Werror $(call sources_in,$(LINTED_FOLDERS) testdata,*.[ch])

lint-shell:
	grep -rlE '^#!.*\b(ba)?sh$$' .ci tools tests testdata | xargs shellcheck

lint-python:
	flake8 tools tests testdata
	mypy --strict --explicit-package-bases --cache-dir $(BUILD)/mypy tools

lint-script:
	$(ESLINT) --format unix --max-warnings 0 $(call sources_in,$(LINTED_FOLDERS),*.js)
	tsc --allowJs --checkJs --noEmit --strict --target es2020 $(call sources_in,render,*.js)

# After `all`, for the files that the build generates.
lint-tidy: all
	@echo clang-tidy
	@printf '%s\n' $(call sources_in,$(LINTED_FOLDERS),*.c) | xargs -P "$$(nproc)" -I{} \
		clang-tidy --quiet {} -- $(ALL_CPPFLAGS) -std=gnu11 -fno-caret-diagnostics
