#!/usr/bin/env bash
# Installs the C library in a new folder, and uses it from there in each way that the manual gives.
set -euo pipefail
here=$(realpath "$(dirname "$0")")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
"$here/../../install.sh" first
mv first prefix

symbols=$(nm -g --defined-only prefix/lib/libmufu.a && nm -D --defined-only prefix/lib/libmufu.so)
grep -q ' mufu_map$' <<<"$symbols"
if awk 'NF == 3 { print $3 }' <<<"$symbols" | grep -v '^mufu_'; then exit 1; fi

cc "$here/host.c" -lm -o reference
read -ra flags < <(PKG_CONFIG_PATH=$scratch/prefix/lib/pkgconfig pkg-config --cflags --libs mufu)
cc -DWITH_MUFU "$here/host.c" "${flags[@]}" -lm -o by_pkg_config
cc -DWITH_MUFU "$here/host.c" -I prefix/include prefix/lib/libmufu.so -lm -o by_path
cc -DWITH_MUFU "$here/host.c" -I prefix/include prefix/lib/libmufu.a -lpthread -ldl -lm -o by_archive
cmake -S "$here" -B build -DCMAKE_PREFIX_PATH="$scratch/prefix" >/dev/null
cmake --build build >/dev/null

cd build
for program in ../by_* {mufu,static}_{c,cpp}; do
    digest=$(LD_LIBRARY_PATH=$scratch/prefix/lib "./$program")
    [[ $digest == "$(../reference)" ]] || { echo "$program changes the host's own arithmetic." >&2 && exit 1; }
done
echo "The installed library passed."
