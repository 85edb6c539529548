#!/bin/bash
# usage: testdata/svg/make.sh build/reflame
# Makes the graphs here. versionN.* are samples of a released format: add one, never replace one.
set -euo pipefail
reflame=$(realpath "$1")
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

if [ ! -e version1.svg.xz ]; then
    tar -xf ../demo/demo.tar.xz -C "$work"
    set -- perf.data --symbol-dir app --lines --time ,25%
    env -C "$work" "$reflame" svg "$@" --flamechart -o - | xz -9e >version1.svg.xz
    env -C "$work" "$reflame" fold "$@" --tid --all | xz -9e >version1.folded.xz
fi

if [ ! -e version2.html.xz ]; then
    tar -xf ../html/stalls.tar.xz -C "$work"
    set -- perf.data --symbol-dir app --sysroot app --lines
    env -C "$work" "$reflame" html "$@" -o - | xz -9e >version2.html.xz
    env -C "$work" "$reflame" svg "$@" -o - | xz -9e >version2.svg.xz
    env -C "$work" "$reflame" fold "$@" --tid --all | xz -9e >version2.folded.xz
fi

# Debian's flamegraph.pl, from libdevel-nytprof-perl. Its script is cut out.
perl /usr/share/perl5/Devel/NYTProf/flamegraph.pl --hash drawn.folded |
    sed '/<script/,/<\/script>/d' >flamegraph.pl.svg

# A partial profile.
if [ ! -e version2.part ]; then
    printf 'app 1/1 1.0: 7 cycles:\n\t10 f%d (/app)\n\t20 main (/app)\n\n' 0 1 2 |
        "$reflame" export --format partial -o version2.part
fi
