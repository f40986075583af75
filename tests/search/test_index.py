import gc
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from support import SKS, found, global_config, listed, require_program, script, skill, sks, write

from sks import Library
from sks.search.index import refresh

WORDS = "image video deploy test chart table query cloud secure report merge audio".split()


def many(count, seed=0):
    generator = random.Random(seed)
    for number in range(count):
        name = f"{generator.choice(WORDS)}-{number}"
        skill(name, " ".join(generator.choices(WORDS, k=6)), root=f"skills/group{number % 3}")


def settled():
    """Let file times age, as they have in a library in use."""
    time.sleep(0.05)
    return Library().sync()


def answers(library):
    return [
        [it.record_with_explanation() for it in library.search(word, 20, explain=True)]
        for word in WORDS[:4]
    ]


def test_the_next_query_sees_any_change():
    skill("a", "First")
    plain = write("skills/plain.py", "print()\n")
    library = Library()
    assert [hit.skill.name for hit in library.search("first")] == ["a"]
    skill("a", "Other")
    script("plain")
    assert (found("first"), found("other"), found("plain")) == ([], ["a"], ["plain"])
    plain.unlink()
    assert library.search("plain") == []


def test_a_large_library_sees_additions_and_gives_no_outdated_hit():
    many(1100)
    old = skill("old", "Zebra image", root="skills/group1")
    os.makedirs("skills/group2/later")
    assert not settled().state.watches_all
    for name in ("image", "later"):
        skill(name, "Image", root="skills/group2")
        assert name in found("image", 2000)
        settled()
    old.write_text("---\nname: old\ndescription: Yak\n---\n")
    assert "old" not in found("zebra image")
    settled()
    old.write_text("---\nname: old\ndescription: Walrus\n---\n")
    assert found("walrus") == ["old"]


def test_only_changed_files_are_read_again():
    many(30)
    settled()
    assert settled().state.files_read == 0
    skill("new")
    assert settled().state.files_read == 1
    assert Library().sync(rebuild=True).state.files_read == 31


def test_the_ttl_forces_a_full_rescan():
    global_config("cache_ttl_seconds: 1ms")
    skill("a")
    before = settled().state.checked_at
    time.sleep(0.01)
    assert Library().get_snapshot().state.checked_at > before


def test_ttl_zero_waits_for_sync_but_shows_own_writes_and_no_deleted_file(own):
    global_config("cache_ttl_seconds: 0")
    own.mkdir()
    gone = skill("aaa")
    skill("bbb")
    settled()
    skill("late")
    gone.unlink()
    assert (found("thing", 1), listed()) == (["bbb"], ["bbb"])
    sks("new", "mine", "-d", "Mine")
    assert listed() == ["bbb", "late", "mine"]


@pytest.mark.parametrize(("count", "seed"), [(20, 1), (20, 2), (20, 3), (995, 4), (1100, 5)])
def test_an_updated_index_equals_a_fresh_one(count, seed):
    many(count, seed)
    generator = random.Random(seed)
    for step in range(5):
        Library().sync()
        paths = sorted(Path("skills").rglob("SKILL.md"))
        generator.choice(paths).unlink()
        generator.choice(paths).write_text(f"---\nname: {WORDS[step]}\ndescription: video\n---\n")
        for number in range(3):
            skill(f"new-{step}-{number}", " ".join(generator.choices(WORDS, k=4)))
    updated = answers(Library())
    sks("sync", "--rebuild")
    assert answers(Library()) == updated


def test_projects_have_their_own_indexes_and_bare_folders_share_one(tmp_path, own):
    skill("mine", root=own)
    skill("theirs", root=tmp_path / "a/skills")
    for name in "bc":
        (tmp_path / name).mkdir()
    a, b, c = (Library(tmp_path / name) for name in "abc")
    assert [len(it.skills()) for it in (a, b, c)] == [2, 1, 1]
    home_a, home_b, home_c = (Path(it.get_snapshot().folder).parent for it in (a, b, c))
    assert home_b == home_c != home_a
    del a
    gc.collect()  # Windows can't delete a file that is mapped
    os.utime(home_a, (0, time.time() - refresh.EXPIRY_SECONDS - 1))
    b.sync()
    assert not home_a.exists()


def test_damage_to_any_file_is_repaired():
    many(10)
    expected = found("imgae")
    for number in range(len(settled().state.fingerprints) + 1):
        snapshot = settled()
        name = [*sorted(snapshot.state.fingerprints), "../state"][number]
        path = Path(snapshot.folder, name)
        del snapshot
        gc.collect()  # Windows can't overwrite a file that is mapped
        path.write_bytes(b"\xff" * path.stat().st_size)
        assert found("imgae") == expected


def test_twenty_processes_on_a_cold_cache():
    many(200)
    command = [*SKS, "search", "image"]
    running = [subprocess.Popen(command, stdout=-1, stderr=subprocess.DEVNULL) for _ in range(20)]
    outputs = {process.communicate()[0].decode() for process in running}
    assert outputs == {sks("search", "image").stdout}
    assert len(json.loads(outputs.pop())) == 5


KILLED_AT = """
import os, sys
from sks import Library
left = int(sys.argv[1])
def count(event, arguments):
    global left
    if event in ("os.rename", "os.mkdir", "os.link", "os.rmdir") and not (left := left - 1):
        os._exit(9)
sys.addaudithook(count)
Library().sync()
"""


def test_a_kill_at_any_step_leaves_the_old_index_or_the_new():
    global_config("cache_ttl_seconds: 0")
    skill("old")
    settled()
    skill("new")
    seen = set()
    for step in range(1, 100):
        code = subprocess.run([sys.executable, "-c", KILLED_AT, str(step)]).returncode
        seen.add(tuple(listed()))
        if code == 0:
            break
    assert seen == {("old",), ("new", "old")}


def test_a_full_disk_fails_sync_but_keeps_the_index_and_search_still_answers():
    resource = pytest.importorskip("resource", reason="needs POSIX resource limits")
    many(300)
    before = settled().folder
    skill("walrus")

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    assert "Can't write the index" in sks("sync", code=1, preexec_fn=fill_disk).stderr
    assert "walrus" in sks("search", "walrus", preexec_fn=fill_disk).stdout
    assert [it for it in Path(before).parent.iterdir() if it.is_dir()] == [Path(before)]


SEARCH = """
import sys
from sks import Library
from sks.base import cache
if sys.argv[1] == "nowhere":
    cache._list_temp_cache_roots = list
print([hit.skill.name for hit in Library(notify=print).search("thing")])
"""


@pytest.mark.needs_posix
@pytest.mark.needs_symlinks
@pytest.mark.parametrize("scratch", ["temporary", "nowhere"])
@pytest.mark.parametrize("index", ["fresh", "stale", "missing"])
def test_a_read_only_home(index, scratch, monkeypatch):
    with tempfile.TemporaryDirectory(dir="/tmp") as top:
        for name in ("home", "tmp"):
            os.mkdir(f"{top}/{name}")
        monkeypatch.setenv("HOME", f"{top}/home")
        monkeypatch.setenv("TMPDIR", f"{top}/tmp")
        monkeypatch.chdir(f"{top}/home")
        write("skillscripts.yaml", "scan_paths: skills")
        skill("aaa")
        if index != "fresh":
            settled()
        skill("bbb")
        write("skills/locked.py", "").chmod(0)
        for command in (
            ["a+rwx", top, f"{top}/tmp"],
            ["-R", "a+rX,a-w", "skills/aaa", "skills/bbb"],
        ):
            subprocess.run(["chmod", *command], check=True)
        if index == "fresh":
            settled()
        elif index == "missing":
            shutil.rmtree(".cache")
        subprocess.run(["chmod", "a+rX,a-w", "."], check=True)
        subprocess.run(["chmod", "-fR", "a+rX,a-w", ".cache"])
        command = [sys.executable, "-c", SEARCH, scratch]
        if os.getuid() == 0:  # root obeys file modes only without its capabilities
            require_program("setpriv")
            command = ["setpriv", "--bounding-set=-all", "--inh-caps=-all", *command]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.stdout.endswith("['aaa', 'bbb']\n"), done.stderr
        assert ("Refreshed" not in done.stdout) == (index == "fresh" and scratch == "temporary")


def test_an_edit_is_seen_however_many_files_the_skills_bundle():
    skill("alpha", "Resize pictures")
    skill("beta", "Rotate logs")
    for number in range(2100):
        write(f"skills/beta/assets/{number}", "")
    assert not settled().state.watches_all
    skill("alpha", "Rotate certificates")
    assert found("rotate certificates") == ["alpha", "beta"]


@pytest.mark.parametrize("version", ["sks.base.cache.__version__", "tantivy.__version__"])
def test_another_release_does_not_read_this_releases_cache(version, monkeypatch, home):
    write("skillscripts.yaml", "scan_paths: skills")
    skill("a")
    settled()
    monkeypatch.setattr(version, "0.0")
    assert settled().state.files_read == 1
    for kind in ("indexes", "configs"):
        assert len(os.listdir(home / ".cache/skillscripts" / kind)) == 2


def test_an_error_that_is_not_damage_does_not_rebuild_the_index(monkeypatch):
    skill("a")
    before = settled().folder

    def fail(word):
        raise ValueError("a bug")

    monkeypatch.setattr("sks.search.text.ngrams", fail)
    with pytest.raises(ValueError, match="a bug"):
        found("thing")
    assert Library().get_snapshot().folder == before
