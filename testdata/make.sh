#!/bin/bash
# usage: testdata/make.sh demo|stalls|steps|recordings
# Make again the archives in the folder of that name. See README.md.
set -euo pipefail
cd "$(dirname "$0")/.."
work=/tmp/reflame-fixture # Fixed, since perf records it.
mkdir "$work"
trap 'rm -rf "$work"' EXIT

# usage: archive FOLDER NAME
archive() {
    tar -C "$1" --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner --mode=u+w,a+r -c . |
        xz -9e >"testdata/$2.tar.xz"
}

demo() {
    mkdir "$work/app"
    gcc -O2 -g -ffreestanding -nostdlib -static -fno-optimize-sibling-calls \
        -ffile-prefix-map="$PWD"=. -Itestdata/steps testdata/demo/demo.c testdata/steps/start.c \
        -o "$work/app/demo"
    env -i -C "$work" perf record -q -N --no-bpf-event -e cpu-clock:u -F 999 --call-graph dwarf,2048 \
        app/demo
    archive "$work" demo/demo
}

# It needs a free core, or the program is preempted too.
stalls() {
    mkdir "$work/app"
    gcc -O2 -g -pthread -fno-omit-frame-pointer -fno-optimize-sibling-calls \
        -ffile-prefix-map="$PWD"=. testdata/html/stalls.c -o "$work/app/stalls"
    env -i -C "$work" perf record -q -N --no-bpf-event -k mono --switch-events -e cpu-clock:u \
        -e page-faults/period=1/u -F 999 -g app/stalls >"$work/planted"
    archive "$work" html/stalls
}

steps() {
    for target in x86-64 i386 aarch64 arm mipsel mips mips64el mips64 s390x ppc64le riscv64; do
        for tables in cfi none $([ $target != arm ] || echo exidx); do
            python3 -m tools.stepper record $target testdata/steps/shapes.c --freestanding \
                --tables "$tables" -o "$work/$target/$tables"
        done
        archive "$work/$target" steps/$target
    done
}

recordings() {
    local from=${REFLAME_SHARED:-../shared}/recordings
    for machine in amd64 i386 arm64 armhf mipsel s390x ppc64el; do
        mkdir -p "$work/$machine/sysroot/app"
        cp "$from/$machine/tree.data" "$work/$machine"
        cp "$from/$machine/sysroot/app/tree" "$work/$machine/sysroot/app"
        archive "$work/$machine" recordings/$machine
    done
}

case ${1:-} in
demo) demo ;;
stalls) stalls ;;
steps) steps ;;
recordings) recordings ;;
*) echo "usage: $0 demo|stalls|steps|recordings" >&2 && exit 2 ;;
esac
