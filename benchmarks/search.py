"""Quality, time and memory of `sks search`, beside bm25s and `fzf --filter`.

A query file has one JSON object a line: {"query": "...", "relevant": ["a-name", ...]}.
"""

import argparse
import json
import math
import shutil
import statistics
import sys
import time
from pathlib import Path

from harness import (
    find_sks,
    median_seconds,
    peak_megabytes,
    read_lines,
    run,
    scratch_project,
    starts,
)

BM25S = [sys.executable, str(Path(__file__).resolve().with_name("bm25s_search.py"))]
PROMPT = "please merge these three scanned contracts into one pdf and number the pages"
QUICK_COMMANDS = [
    ["search", "image"],
    ["search", "extract tables from a pdf file"],
    ["search", "kuberntes deploymnet"],
    ["suggest", PROMPT],
    ["list", "--json"],
    ["--version"],
]


def ndcg(names: list[str], relevant: set[str]) -> float:
    """nDCG@10, with each name counted once."""
    gains = [1 / math.log2(rank + 2) for rank in range(10)]
    found = sum(
        gain for gain, name in zip(gains, dict.fromkeys(names), strict=False) if name in relevant
    )
    return found / sum(gains[: len(relevant)])


def names_in(output: str) -> list[str]:
    if output.startswith("["):
        return [hit["name"] for hit in json.loads(output)]
    return [line.partition("\t")[0] for line in output.splitlines()[:10]]


def measure_index(sks: str) -> None:
    start = median_seconds(str(Path(sks).with_name("python")), "-c", "pass")
    print(f"A bare Python start takes {start * 1000:.1f} ms.")
    times = {
        "first sync": run(sks, "sync").seconds,
        "unchanged sync": median_seconds(sks, "sync", times=3),
    }
    name = json.loads(run(sks, "search", "image").output)[0]["name"]
    summary = ["show", name, "--section", "summary", "--json"]
    times["first summary of a skill"] = run(sks, *summary).seconds
    times["status"] = median_seconds(sks, "status", times=3)
    for command in (*QUICK_COMMANDS, ["show", name], summary):
        print(f"{' '.join(command)[:50]}: {starts(sks, *command):.1f} starts")
    events = {
        "hook, with a suggestion": {"prompt": f"use the {name} skill"},
        "hook, silent": {"prompt": "thanks, go ahead"},
        "hook, with the menu": {"hook_event_name": "SessionStart"},
    }
    for label, event in events.items():
        print(f"{label}: {starts(sks, 'hook', 'claude-code', stdin=json.dumps(event)):.1f} starts")
    group = next(Path("skills").rglob("SKILL.md"), Path("skills/x/y")).parent.parent
    noticed = []
    for name in ("ankylosaur", "megalosaur", "stegosaur"):
        (group / name).mkdir()
        (group / name / "SKILL.md").write_text(f"---\nname: {name}\ndescription: New\n---\n")
        search = run(sks, "search", name)
        assert names_in(search.output)[0] == name
        noticed.append(search.seconds)
        shutil.rmtree(group / name)
        run(sks, "sync")
    times["search that notices a new skill"] = statistics.median(noticed)
    for what, seconds in times.items():
        print(f"{what}: {seconds * 1000:.0f} ms, {seconds / start:.1f} starts")
    print(f"full sync: {peak_megabytes(sks, 'sync', '--rebuild'):.0f} MB at most")
    print(f"search: {peak_megabytes(sks, 'search', 'image'):.0f} MB at most")
    print(f"search with no match: {peak_megabytes(sks, 'search', 'zqxjkw'):.0f} MB at most")


def measure_other_project(sks: str) -> None:
    """Make the library the user's own, and search it from a project that adds one skill."""
    start = median_seconds(str(Path(sks).with_name("python")), "-c", "pass")
    Path.home().joinpath(".config/skillscripts").mkdir(parents=True, exist_ok=True)
    Path("skills").rename(Path.home() / ".config/skillscripts/skills")
    run(sks, "sync")
    before = cache_megabytes()
    Path("skills/otters").mkdir(parents=True)
    for what in ("first search in a new project", "search after an edit there"):
        Path("skills/otters/SKILL.md").write_text(f"---\nname: otters\ndescription: {what}\n---\n")
        time.sleep(2)  # lets file times settle
        seconds = run(sks, "search", "otters").seconds
        print(f"{what}: {seconds / start:.1f} starts, {cache_megabytes() - before:.1f} MB more")
    print(f"search image there: {starts(sks, 'search', 'image'):.1f} starts")


def cache_megabytes() -> float:
    """Count a file with several hard links once."""
    files = [path.stat() for path in Path.home().glob(".cache/**/*")]
    return sum({file.st_ino: file.st_size for file in files}.values()) / 1e6


def compare(sks: str, suites: dict[str, list[dict]], semantic: bool) -> None:
    listing = run(sks, "list", "--json").output
    Path("listing.json").write_text(listing, encoding="utf-8")
    run(*BM25S, "index", "listing.json")
    fields = ([it["name"], *it["tags"], it["description"]] for it in json.loads(listing))
    lines = "".join(f"{name}\t{' '.join(' '.join(rest).split())}\n" for name, *rest in fields)
    rankers = {"sks": ([sks, "search", "-l", "10", "--"], "")}
    if semantic:
        print(f"embedding: {run(sks, 'search', '--semantic', 'help').seconds:.0f} s")
        print(f"semantic search: {starts(sks, 'search', '--semantic', PROMPT):.1f} starts")
        rankers["sks --semantic"] = ([sks, "search", "--semantic", "-l", "10", "--"], "")
    rankers["bm25s"] = ([*BM25S, "search"], "")
    if shutil.which("fzf"):
        rankers["fzf"] = (["fzf", "--filter"], lines)

    print("\n| Suite | Ranker | nDCG@10 | Median ms | Peak MB |\n|---|---|---|---|---|")
    for suite, rows in suites.items():
        longest = max((row["query"] for row in rows), key=len)
        for ranker, (command, stdin) in rankers.items():
            runs = [run(*command, row["query"], stdin=stdin) for row in rows]
            pairs = zip(runs, rows, strict=True)
            quality = statistics.mean(
                ndcg(names_in(it.output), set(row["relevant"])) for it, row in pairs
            )
            milliseconds = statistics.median(it.seconds for it in runs) * 1000
            memory = peak_megabytes(*command, longest, stdin=stdin)
            print(
                f"| {suite} | {ranker} | {quality:.3f} | {milliseconds:.0f} | {memory:.0f} |",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("skills", type=Path, help="a folder of skills")
    parser.add_argument("queries", type=Path, nargs="*", help="query files")
    parser.add_argument("--sks", help="the executable, in a virtual environment")
    parser.add_argument("--semantic", action="store_true", help="also measure --semantic")
    parser.add_argument("--triggers", type=Path, help="a file for `sks triggers import`")
    options = parser.parse_args()
    sks = find_sks(options.sks)
    suites = {path.stem: read_lines(path) for path in options.queries}
    with scratch_project(options.skills, sks, options.triggers):
        measure_index(sks)
        if suites:
            compare(sks, suites, options.semantic)
        measure_other_project(sks)


if __name__ == "__main__":
    main()
