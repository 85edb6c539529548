# `make setup GOAL...` first installs the Debian packages that those goals need and that are missing.

PACKAGE_LISTS := build test \
	$(if $(filter conformance lint fuzz bench,$(MAKECMDGOALS)),ci) \
	$(if $(filter bench accuracy,$(MAKECMDGOALS)),bench)

.PHONY: setup
setup:
	@tools/packages/install.sh $(PACKAGE_LISTS)

# Under -j too, nothing is compiled before the packages are in.
$(call objects_of,$(call sources_in,base formats analyzer render tools tests,*.c)): \
	| $(filter setup,$(MAKECMDGOALS))
