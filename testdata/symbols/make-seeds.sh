#!/bin/bash
# Makes seeds.tar.xz: small ELF files with every table that naming reads, for the fuzz targets.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"
mkdir seeds

cat >a.cpp <<'END'
extern "C" void outside(int);
namespace { struct S { static void inner(int n) { outside(n); outside(1); } }; }
namespace ns { inline void middle(int n) { while (n--) S::inner(n); } }
void outer(int n) { [n] { ns::middle(n); }(); outside(2); }
END
echo 'V1 { *; };' >versions
common=(-O2 -g -fPIC -fno-exceptions "-ffile-prefix-map=$work=/src" a.cpp)
shared=(-shared -nostdlib '-Wl,--version-script=versions,-z,max-page-size=16,-z,norelro')

g++ "${common[@]}" "${shared[@]}" -o seeds/gcc5
g++ "${common[@]}" "${shared[@]}" -gdwarf-4 -fdebug-types-section -o seeds/gcc4
g++ "${common[@]}" -c -fpatchable-function-entry=2,1 -o seeds/module
clang++ "${common[@]}" "${shared[@]}" -o seeds/clang5
for target in i686-linux-gnu aarch64-linux-gnu arm-linux-gnueabihf mips-linux-gnu \
    s390x-linux-gnu powerpc64le-linux-gnu riscv64-linux-gnu; do
    echo 'void outside(void); void f(void) { outside(); outside(); }' |
        "$target-gcc" -O2 -fPIC "${shared[@]}" -xc - -o "seeds/$target"
done

# The fuzz target looks for a split unit in the file itself.
for version in 4 5; do
    clang++ "${common[@]}" -gdwarf-$version -gsplit-dwarf -c
    clang++ a.o "${shared[@]}" -o "seeds/split$version"
    llvm-dwp a.dwo -o a.dwp
    for name in $(readelf -SW a.dwp | grep -o '\.debug_[a-z_.]*'); do
        llvm-objcopy --dump-section "$name=section" a.dwp
        llvm-objcopy --add-section "$name=section" "seeds/split$version"
    done
done
llvm-objcopy --dump-section .debug_cu_index=seeds/table-index a.dwp
llvm-objcopy --dump-section .debug_line=seeds/table-lines seeds/gcc5

python3 - <<'END'
import struct
btf = struct.pack("<HBB5I8I", 0xeb9f, 1, 0, 24, 0, 32, 32, 3, 0, 13 << 24 | 1, 0, 0, 0, 1, 12 << 24, 1)
open("seeds/table-btf", "wb").write(btf + b"\0f\0")
go = struct.pack("<I4B8Q5I", 0xfffffff1, 0, 0, 1, 8, 1, 0, 256, 92, 0, 0, 0, 72, 16, 12, 64, 16, 0)
open("seeds/table-go", "wb").write(go + b"main.f\0")
END
objcopy --add-section .BTF=seeds/table-btf seeds/module
objcopy --only-keep-debug seeds/gcc5 mini
objcopy --strip-debug mini
xz mini
objcopy --strip-all --add-section .gnu_debugdata=mini.xz --add-section .gopclntab=seeds/table-go \
    seeds/gcc5 seeds/stripped
cp seeds/gcc5 seeds/dwz
cp seeds/gcc5 twin
dwz --dwarf-5 -m shared seeds/dwz twin

tar --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner -C seeds -cJf "$here/seeds.tar.xz" .
