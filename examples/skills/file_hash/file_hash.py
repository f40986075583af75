#!/usr/bin/env python3
# ---
# name: file_hash
# description: Print the checksums of files, to verify a download or find duplicates
# tags: [files, checksum]
# command_template: python3 {filepath} {algorithm} {file}
# args:
#   file:
#     type: array
#     description: A file; repeat it for more
#     required: true
#   algorithm:
#     type: string
#     enum: [sha256, sha1, md5]
#     default: sha256
# ---
import hashlib
import sys

algorithm, *paths = sys.argv[1:]
for path in paths:
    digest = hashlib.new(algorithm)
    with open(path, "rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    print(f"{digest.hexdigest()}  {path}")
