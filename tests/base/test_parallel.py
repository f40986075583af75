"""Work in other processes gives the results of `map`, whatever happens to the workers."""

import operator
import os
import subprocess
import sys

import psutil
import pytest
from support import write

from sks.base import parallel


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(parallel, "count_cores", lambda: 2)


def list_workers():
    return [one for one in psutil.Process().children() if "serve()" in " ".join(one.cmdline())]


def test_results_keep_their_order():
    assert list(parallel.map_in_parallel(str, range(1234), 10)) == list(map(str, range(1234)))


def test_only_a_large_job_uses_other_processes():
    assert set(parallel.map_in_parallel(operator.call, [os.getpid] * 19, 10)) == {os.getpid()}
    pids = set(parallel.map_in_parallel(operator.call, [os.getpid] * 500, 10))
    assert len(pids) == 2
    assert os.getpid() not in pids


def test_an_error_is_raised_in_the_caller():
    with pytest.raises(ValueError, match="oops"):
        list(parallel.map_in_parallel(int, ["1"] * 300 + ["oops"], 10))


def test_the_work_of_a_killed_worker_is_not_lost():
    results = parallel.map_in_parallel(str, range(100_000), 10)
    first = next(results)
    for worker in list_workers():
        worker.kill()
    assert [first, *results] == list(map(str, range(100_000)))


def test_it_works_where_no_process_can_start(monkeypatch):
    monkeypatch.setattr(sys, "executable", os.path.abspath("missing"))
    assert list(parallel.map_in_parallel(str, range(500), 10)) == list(map(str, range(500)))


def test_workers_end_when_the_caller_stops_early():
    results = parallel.map_in_parallel(str, range(5000), 10)
    next(results)
    assert len(list_workers()) == 2
    results.close()
    assert not list_workers()


def test_workers_run_neither_the_callers_script_nor_the_working_folders_modules(tmp_path):
    for module in ("pickle", "sks", "sitecustomize"):
        write(f"{module}.py", "open('imported', 'w')")
    script = write(
        tmp_path / "script.py",
        "import operator, os\n"
        "from sks.base import parallel\n"
        "open('runs', 'a').write('x')\n"
        "parallel.count_cores = lambda: 2\n"
        "print(os.getpid() in parallel.map_in_parallel(operator.call, [os.getpid] * 500, 10))\n",
    )
    assert subprocess.check_output([sys.executable, script]).strip() == b"False"
    assert os.path.getsize("runs") == 1
    assert not os.path.exists("imported")
