#!/bin/bash
# usage: struct_names.sh FOLDER...
# Check that a struct that a header defines shares its name with no other.
set -euo pipefail

definitions() {
    grep -rhoP --include="$1" '\bstruct \w+(?= \{$)' "${@:2}" | sort
}

shared=$(comm -12 <(definitions '*.h' "$@" | uniq) <(definitions '*.[ch]' "$@" | uniq -d))
if [ -n "$shared" ]; then
    printf 'Defined in a header and once more:\n%s\n' "$shared" >&2
    exit 1
fi
