#!/bin/bash
# usage: conda.sh FOLDER LIST...
# Make in FOLDER the environments of the lists beside this script (conda, ...) that are missing.
set -euo pipefail

mkdir -p "$1"
folder=$(realpath "$1")
shift
cd "$(dirname "$0")"

if ! command -v micromamba >/dev/null; then
    echo "micromamba is not installed: checks that need conda-forge's programs will be skipped." >&2
    exit 0
fi

sed 's/#.*//; /^\s*$/d' "${@/%/.txt}" | while read -r -a line; do
    prefix=$folder/${line[0]}
    [ ! -e "$prefix/installed" ] || continue
    echo "Installing ${line[*]:1} from conda-forge"
    rm -rf "$prefix"
    micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "${line[@]:1}" </dev/null
    touch "$prefix/installed"
done
