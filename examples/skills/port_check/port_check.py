#!/usr/bin/env python3
# ---
# name: port_check
# description: Check whether something on this machine listens on a TCP port
# tags: [ops, network]
# args:
#   port:
#     type: integer
#     description: The port's number
#     required: true
# ---
import argparse
import socket
import sys

parser = argparse.ArgumentParser()
parser.add_argument("--port", type=int, required=True)
port = parser.parse_args().port
try:
    socket.create_connection(("localhost", port), timeout=2).close()
except OSError:
    sys.exit(f"Port {port} is closed.")
print(f"Port {port} is open.")
