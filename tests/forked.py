"""Runs `sks` in a new process that starts with the slow libraries loaded, and with none of `sks`.

That takes a fraction of the time of a new Python. The process has real streams and a real exit.
"""

import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

LIBRARIES = """
    asyncio filelock forked httpx2 markdown_it mcp openai pathspec platformdirs pydantic.main
    pyromark rapidfuzz rich.table tantivy tomlkit typer typer.rich_utils webencodings yaml
""".split()
_SCRATCH = tempfile.gettempdir()
_PYTHON_PATH = os.environ.get("PYTHONPATH")
if sys.platform == "linux":
    _CONTEXT = multiprocessing.get_context("forkserver")
    _CONTEXT.set_forkserver_preload(LIBRARIES)


def can_run(cwd=None, env=None, **other_options):
    has_same_modules = (env or os.environ).get("PYTHONPATH") == _PYTHON_PATH
    return sys.platform == "linux" and has_same_modules and not other_options


def run(arguments, stdin, cwd=".", env=None):
    with tempfile.TemporaryDirectory(dir=_SCRATCH) as folder:
        streams = [Path(folder, name) for name in ("stdin", "stdout", "stderr")]
        for stream, text in zip(streams, (stdin, "", ""), strict=True):
            stream.write_bytes(text.encode())
        task = (arguments, os.path.abspath(cwd), dict(env or os.environ), streams)
        process = _CONTEXT.Process(target=_be_sks, args=task)
        process.start()
        process.join(300)
        process.kill()
        printed = [stream.read_text("utf-8") for stream in streams[1:]]
    return subprocess.CompletedProcess(arguments, process.exitcode, *printed)


def _be_sks(arguments, cwd, env, streams):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None
    for number, stream in enumerate(streams):
        os.dup2(os.open(stream, os.O_RDWR | os.O_APPEND), number)
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    sys.argv[1:] = arguments
    runpy.run_module("sks", run_name="__main__", alter_sys=True)
