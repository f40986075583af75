"""Runs the real `sks ui` for a test."""

import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit

import httpx2

from support import SKS


@contextmanager
def running_ui():
    """Yield the address that it prints, with its secret. It must end without a traceback."""
    pipes = dict.fromkeys(["stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*SKS, "ui", "--no-open"], text=True, **pipes) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()
            _, errors = process.communicate()
    assert "Traceback" not in errors, errors


def origin_of(address):
    return f"http://{urlsplit(address).netloc}"


def admitted_client(address):
    """Return an HTTP client whose paths start with the secret, and that sends the app's Origin."""
    headers = {"Origin": origin_of(address)}
    return httpx2.Client(base_url=address, headers=headers, trust_env=False, timeout=60)
