#!/bin/bash
# Check that includes point down only: tools > render, analyzer > formats > base.
set -euo pipefail

status=0
# usage: forbid FOLDER PATTERN
forbid() {
    if grep -rnE --include='*.[ch]' "^\s*#\s*include\s*[\"<]($2)" "$1"; then
        echo "$1/ must not include the above: see docs/architecture.md." >&2
        status=1
    fi
}

outside='\.\./|tests/'
forbid base "$outside|tools/|render/|analyzer/|formats/"
forbid formats "$outside|tools/|render/|analyzer/"
forbid analyzer "$outside|tools/|render/"
forbid render "$outside|tools/|analyzer/|formats/(elf|dwarf|perf)/|g?elf\.h|libelf\.h|elfutils/"
forbid tools "$outside"
exit $status
