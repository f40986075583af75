#!/usr/bin/env python3
# ---
# name: image_resize
# description: Resize a PNG image to a given width, keeping its proportions
# tags: [image, png]
# args:
#   input:
#     type: string
#     description: An 8-bit PNG file
#     required: true
#   output:
#     type: string
#     description: Where to write the result; it must not exist
#     required: true
#   width:
#     type: integer
#     description: The new width in pixels
#     default: 256
# ---
"""Nearest-neighbour resizing, with nothing but the standard library."""

import argparse
import struct
import sys
import zlib

SIGNATURE = b"\x89PNG\r\n\x1a\n"
CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}


def read_chunks(data):
    at = len(SIGNATURE)
    while at < len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        yield kind, data[at + 8 : at + 8 + size]
        at += size + 12


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def unfiltered(raw, stride, step):
    """The rows of pixels, with PNG's per-row prediction undone."""
    above = bytearray(stride)
    for start in range(0, len(raw), stride + 1):
        method, row = raw[start], bytearray(raw[start + 1 : start + 1 + stride])
        for at in range(stride if method else 0):
            left, corner = (row[at - step], above[at - step]) if at >= step else (0, 0)
            guess = left + above[at] - corner
            paeth = min((left, above[at], corner), key=lambda value: abs(guess - value))
            row[at] = (
                row[at] + (left, above[at], (left + above[at]) // 2, paeth)[method - 1]
            ) % 256
        yield row
        above = row


def resized(data, new_width):
    if not data.startswith(SIGNATURE):
        sys.exit("The input is not a PNG file.")
    chunks = list(read_chunks(data))
    width, height, depth, colour, _, _, interlaced = struct.unpack(">IIBBBBB", chunks[0][1])
    if depth != 8 or interlaced:
        sys.exit("Only 8-bit PNG files without interlacing are supported.")
    step = CHANNELS[colour]
    raw = zlib.decompress(b"".join(body for kind, body in chunks if kind == b"IDAT"))
    rows = list(unfiltered(raw, width * step, step))
    new_height = max(1, round(height * new_width / width))
    columns = [x * width // new_width * step for x in range(new_width)]
    pixels = b"".join(
        b"\0" + b"".join(rows[y * height // new_height][at : at + step] for at in columns)
        for y in range(new_height)
    )
    parts = [(b"IHDR", struct.pack(">IIBBBBB", new_width, new_height, 8, colour, 0, 0, 0))]
    parts += [(kind, body) for kind, body in chunks if kind in (b"PLTE", b"tRNS")]
    parts += [(b"IDAT", zlib.compress(pixels)), (b"IEND", b"")]
    return SIGNATURE + b"".join(chunk(*part) for part in parts), new_height


parser = argparse.ArgumentParser()
parser.add_argument("--input", required=True)
parser.add_argument("--output", required=True)
parser.add_argument("--width", type=int, default=256)
args = parser.parse_args()
if args.width < 1:
    sys.exit("The width must be 1 or more.")
try:
    with open(args.input, "rb") as source:
        result, height = resized(source.read(), args.width)
    with open(args.output, "xb") as target:
        target.write(result)
except OSError as error:
    sys.exit(str(error))
print(f"{args.output}: {args.width}x{height}")
