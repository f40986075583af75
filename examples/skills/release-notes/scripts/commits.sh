#!/bin/sh
# Prints the subject of each commit since the last tag, or of all if there is none.
set -eu
cd -- "${1:-.}"
tag=$(git describe --tags --abbrev=0 2>/dev/null) || tag=
exec git --no-pager log --no-merges --format="- %s" "${tag:+$tag..}HEAD"
