#!/bin/bash
# usage: deb.sh WORK VERSION OUT
# Make OUT/reflame_VERSION_ARCH.deb from the files that `make install` put under WORK/root.
set -euo pipefail
umask 022

work=$1 version=$2 out=$3
root=$work/root
doc=$root/usr/share/doc/reflame
architecture=$(dpkg --print-architecture)

strip --remove-section=.comment "$root/usr/bin/reflame"
gzip -9n "$root/usr/share/man/man1/reflame.1"
mkdir -p "$doc" "$root/DEBIAN" "$work/debian"
find docs -maxdepth 1 -type f -exec install -m 644 -t "$doc" {} +
{
    cat LICENSE
    echo
    echo "The program includes the demanglers of GNU libiberty, which are under the GNU LGPL"
    echo "(/usr/share/common-licenses/LGPL-2) or the GNU GPL with a linking exception."
} >"$doc/copyright"

# dpkg-shlibdeps wants to run in a source package, and cannot see what is loaded on demand.
touch "$work/debian/control"
linked=$(cd "$work" && dpkg-shlibdeps -O root/usr/bin/reflame)

cat >"$root/DEBIAN/control" <<END
Package: reflame
Version: $version
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-The reflame authors} <${DEBEMAIL:-root@localhost}>
Installed-Size: $(du -sk --apparent-size "$root/usr" | cut -f1)
Depends: ${linked#shlibs:Depends=}, libxml2, libarchive13
Recommends: libdebuginfod1, libcapstone5 | libcapstone4, libisal2
Suggests: linux-perf, libllvm15
Section: devel
Priority: optional
Description: turn perf recordings into flame graphs
 reflame unwinds and names the stacks of a perf.data file, on any Linux
 machine and without perf, and says why when it cannot. It writes flame
 graphs, folded stacks, reports and profiles for other viewers.
END
(cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
find "$root" -type d -exec chmod u=rwx,go=rx,g-s {} +
dpkg-deb --root-owner-group --build "$root" "$out/reflame_${version}_$architecture.deb"
