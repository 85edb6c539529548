#!/bin/bash
# usage: install.sh LIST...
# Install the Debian packages of the lists beside this script (build, test, ...) that are missing.
set -euo pipefail
cd "$(dirname "$0")"

mapfile -t wanted < <(sed 's/#.*//; /^\s*$/d' "${@/%/.txt}" | sort -u)
if ! command -v apt-get >/dev/null; then
    echo "This is no Debian system. Install its equivalents of these, and leave out 'setup':" >&2
    echo "${wanted[*]}" >&2
    exit 1
fi

missing=()
installed=$(dpkg-query --show --showformat '${db:Status-Status} ${Package}\n')
for package in "${wanted[@]}"; do
    grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
done
[ ${#missing[@]} -gt 0 ] || exit 0

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
if [ "$(id -u)" -ne 0 ]; then
    if ! command -v sudo >/dev/null; then
        echo "There is no sudo here. As root, run: apt-get install ${missing[*]}" >&2
        exit 1
    fi
    apt=(sudo "${apt[@]}")
fi
echo "Installing ${missing[*]}"
# One unreachable source fails the update, though the others may have all that is needed.
"${apt[@]}" update || echo "Going on with the package lists as they are." >&2
"${apt[@]}" install -y --no-install-recommends "${missing[@]}"
