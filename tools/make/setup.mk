# `make setup GOAL...` first installs the packages that those goals need and that are missing.

PACKAGE_LISTS := build test \
	$(if $(filter conformance lint fuzz bench,$(MAKECMDGOALS)),ci) \
	$(if $(filter bench accuracy,$(MAKECMDGOALS)),bench)
CONDA_LISTS := $(strip \
	$(if $(filter conformance test-elfutils bench,$(MAKECMDGOALS)),conda) \
	$(if $(REFLAME_THOROUGH)$(filter bench,$(MAKECMDGOALS)),conda-thorough))

REFLAME_CONDA ?= build/conda
export REFLAME_CONDA

.PHONY: setup
setup:
	@tools/packages/install.sh $(PACKAGE_LISTS)
	$(if $(CONDA_LISTS),@tools/packages/conda.sh '$(REFLAME_CONDA)' $(CONDA_LISTS))

# Under -j too, nothing is compiled or run before the packages are in.
$(call objects_of,$(call sources_in,base formats analyzer render tools tests,*.c)) \
	test conformance test-elfutils bench accuracy: | $(filter setup,$(MAKECMDGOALS))
