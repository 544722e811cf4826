#!/bin/sh
# Tries the tailrace on the PATH, with nothing but a bare system's tools. check_fresh_debian.sh runs it.
set -eu

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

mkdir events
seq 1000 | while read -r n; do
    echo "{\"ts\":\"2027-01-0$((n % 2 + 1))T03:04:05Z\",\"service\":\"s$((n % 3))\",\"n\":$n}"
done >events/a.jsonl

# The main job. A second run must add nothing.
for _ in 1 2; do
    tailrace run events -o 'lake/day={.ts:%F}/service={.service}/{id}.csv.zst'
done
[ "$(find lake -name '*.csv.zst' | wc -l)" -eq 6 ]
tailrace verify lake
seq 1000 >numbers
tailrace run lake --fields n --format lines -o - | sort -n | cmp - numbers

# Each of these loads a library on first use.
tar cf events.tar events
for name in a.jsonl.xz a.jsonl.bz2 a.jsonl.lz4 a.xml; do
    tailrace run events.tar -o "$name" --quiet
    tailrace run "$name" --fields n --format lines -o - --quiet | cmp - numbers
done
tailrace run events -o 'parquet/{id}.parquet' --compress snappy --checksum-file --quiet
(cd parquet && sha256sum --check --quiet ./*.sha256)

# The others need a server, so they are only looked for.
for library in $(grep -aoE 'lib[a-z0-9+-]+\.so\.[0-9]+' "$(command -v tailrace)" | sort -u); do
    /sbin/ldconfig -p | grep -qF "$library" || { echo "$library is missing" >&2 && exit 1; }
done
