# Installing and packaging. See docs/installing.md.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
INSTALL ?= install
VERSION = $(shell sed -n 's/^.define REFLAME_VERSION "\(.*\)"/\1/p' base/version.h)

INSTALLED_PROGRAM = $(DESTDIR)$(BINDIR)/reflame
INSTALLED_SLURM = $(DESTDIR)$(BINDIR)/reflame-slurm
INSTALLED_MAN = $(DESTDIR)$(MANDIR)/man1/reflame.1
INSTALLED_BASH = $(DESTDIR)$(DATADIR)/bash-completion/completions/reflame
INSTALLED_ZSH = $(DESTDIR)$(ZSHDIR)/_reflame
ZSHDIR ?= $(DATADIR)/zsh/site-functions

.PHONY: install uninstall deb dist

all: $(BUILD)/reflame-slurm

# It uses the reflame that lies beside it.
$(BUILD)/reflame-slurm: tools/slurm/reflame-slurm
	@$(INSTALL) -D -m 755 $< $@

install: all
	$(INSTALL) -D -m 755 tools/slurm/reflame-slurm '$(INSTALLED_SLURM)'
	$(INSTALL) -D -m 755 $(BUILD)/reflame '$(INSTALLED_PROGRAM)'
	$(INSTALL) -D -m 644 $(BUILD)/manual.man '$(INSTALLED_MAN)'
	$(INSTALL) -D -m 644 $(BUILD)/manual.bash '$(INSTALLED_BASH)'
	$(INSTALL) -D -m 644 $(BUILD)/manual.zsh '$(INSTALLED_ZSH)'

uninstall:
	rm -f '$(INSTALLED_PROGRAM)' '$(INSTALLED_MAN)' '$(INSTALLED_BASH)' '$(INSTALLED_ZSH)' \
		'$(INSTALLED_SLURM)'

deb: all
	rm -rf $(BUILD)/deb
	$(MAKE) --no-print-directory install DESTDIR=$(BUILD)/deb/root PREFIX=/usr \
		ZSHDIR=/usr/share/zsh/vendor-completions
	tools/packaging/deb.sh $(BUILD)/deb $(VERSION) $(BUILD)

# What is committed, whatever else lies in the folder.
dist:
	@mkdir -p $(BUILD)
	git archive --prefix=reflame-$(VERSION)/ -o $(BUILD)/reflame-$(VERSION).tar.gz HEAD
