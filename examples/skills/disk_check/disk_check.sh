#!/bin/sh
# ---
# name: disk_check
# description: Check disk usage, and fail if a file system is fuller than a limit
# tags: [ops, disk]
# command_template: sh {filepath} {path} {limit}
# args:
#   path:
#     type: string
#     description: Any path on the file system
#     default: .
#   limit:
#     type: integer
#     description: The highest acceptable percentage
#     default: 100
# ---
set -eu
report=$(df -Pk -- "${1:-.}")
printf '%s\n' "$report" | awk -v limit="${2:-100}" 'NR == 2 {
  printf "%s: %s used, %.1f GB free\n", $6, $5, $4 / 1048576
  exit ($5 + 0 > limit)
}'
