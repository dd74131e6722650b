# SPDX-License-Identifier: GPL-2.0
# Installing and packaging; docs/install.md has the layout.

PREFIX ?= /usr/local

KPOOL_VERSION := $(file <VERSION)
# What "uname -r" says under the kernel in KDIR.
RELEASE = $(shell cut -d'"' -f2 $(KDIR)/include/generated/utsrelease.h)

MODULE_ROOT = $(DESTDIR)/lib/modules
DKMS_ROOT = $(DESTDIR)/usr/src/kpool-$(KPOOL_VERSION)
PORT_ROOT = $(DESTDIR)$(PREFIX)/share/kpool-port
DKMS_FILES = dkms.conf VERSION Kbuild packaging/save-devel.sh \
	     $(wildcard include/linux/*.h include/trace/events/*.h src/*.[ch] src/*/*.[ch])
# A staged tree gets its module index where it is finally unpacked.
DEPMOD = $(if $(DESTDIR),:,depmod)

.PHONY: install install-module install-dkms install-include install-kpoolctl install-port
.PHONY: uninstall uninstall-dkms deb

install: install-module install-kpoolctl ## Install for one kernel (KDIR=, DESTDIR=, PREFIX=)

install-module: modules install-include
	install -D -m 644 kpool.ko "$(MODULE_ROOT)/$(RELEASE)/extra/kpool.ko"
	packaging/save-devel.sh "$(MODULE_ROOT)/$(RELEASE)/kpool"
	$(DEPMOD) $(RELEASE)

install-dkms: install-include ## Install the source for DKMS, where the package will not do
	install -d "$(DKMS_ROOT)"
	tar -c --mode=u=rwX,go=rX $(DKMS_FILES) | (umask 022; tar -x --no-same-owner -C "$(DKMS_ROOT)")

# make looks for included files in /usr/local/include and /usr/include.
install-include:
	install -D -m 644 packaging/kpool.make "$(DESTDIR)$(PREFIX)/include/kpool.mk"

install-kpoolctl: kpoolctl
	install -D -m 755 build/kpoolctl "$(DESTDIR)$(PREFIX)/sbin/kpoolctl"
	install -D -m 644 tools/kpoolctl/kpoolctl.8 "$(DESTDIR)$(PREFIX)/share/man/man8/kpoolctl.8"

install-port: ## Install kpool-port and its manual (DESTDIR=, PREFIX=)
	install -D -m 644 -t "$(PORT_ROOT)" $(wildcard tools/port/*.py tools/port/*.cocci)
	install -m 755 tools/port/kpool-port "$(PORT_ROOT)"
	install -d "$(DESTDIR)$(PREFIX)/bin"
	ln -sf ../share/kpool-port/kpool-port "$(DESTDIR)$(PREFIX)/bin/kpool-port"
	install -D -m 644 tools/port/kpool-port.1 "$(DESTDIR)$(PREFIX)/share/man/man1/kpool-port.1"

uninstall: ## Undo make install, for every kernel (DESTDIR=, PREFIX=)
	set -e; for symbols in "$(MODULE_ROOT)"/*/kpool/Module.symvers; do \
		test -e "$$symbols" || continue; \
		kernel=$${symbols%/kpool/*}; \
		rm -rf "$$kernel/kpool" "$$kernel/extra/kpool.ko"; \
		$(DEPMOD) "$${kernel##*/}"; \
	done
	rm -rf "$(PORT_ROOT)"
	rm -f $(foreach path,include/kpool.mk bin/kpool-port sbin/kpoolctl \
		share/man/man1/kpool-port.1 share/man/man8/kpoolctl.8,"$(DESTDIR)$(PREFIX)/$(path)")

uninstall-dkms: ## Undo make install-dkms
	rm -rf "$(DKMS_ROOT)" "$(DESTDIR)$(PREFIX)/include/kpool.mk"

DEB_TREE = build/deb/kpool-$(KPOOL_VERSION)
DEB_MAINTAINER = $(or $(DEBFULLNAME),Local build) <$(or $(DEBEMAIL),nobody@build.invalid)>

# The changelog is written here so that VERSION alone states the version.
deb: ## Build the Debian packages kpool-dkms, kpoolctl and kpool-port into build/
	@$(NEED) build-essential:/usr/share/build-essential/list debhelper:dh dh-dkms:dh_dkms
	rm -rf build/deb build/kpool*.deb
	mkdir -p $(DEB_TREE)
	cp -R --parents $(DKMS_FILES) Makefile *.md docs Documentation packaging scripts tools $(DEB_TREE)
	mv $(DEB_TREE)/packaging/debian $(DEB_TREE)
	printf '%s\n' "kpool ($(KPOOL_VERSION)) unstable; urgency=medium" "" \
		"  * Built from the source tree." "" " -- $(DEB_MAINTAINER)  $$(date -R)" \
		>$(DEB_TREE)/debian/changelog
	sed -i "/^Source:/a Maintainer: $(DEB_MAINTAINER)" $(DEB_TREE)/debian/control
	cd $(DEB_TREE) && env -u MAKEFLAGS dpkg-buildpackage --build=binary --no-sign --no-pre-clean
	mv build/deb/*.deb build
