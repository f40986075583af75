#!/bin/sh
# ---
# name: git_log
# description: Show the latest commits of a git repository, one a line
# tags: [git, history]
# command_template: sh {filepath} {count} {repo}
# args:
#   count:
#     type: integer
#     description: How many commits to show
#     default: 10
#   repo:
#     type: string
#     description: The repository's folder
#     default: .
# ---
exec git -C "${2:-.}" --no-pager log --max-count="${1:-10}" --date=short --format='%h %ad %s'
