"""bm25s as a command: `index LISTING` once, then `search QUERY`. Whole files, stemmed."""

import json
import sys
from pathlib import Path

import bm25s
import Stemmer


def tokens(texts: list[str]) -> list[list[str]]:
    stemmer = Stemmer.Stemmer("english")
    return bm25s.tokenize(texts, stemmer=stemmer, return_ids=False, show_progress=False)


verb, argument = sys.argv[1:]
if verb == "index":
    skills = json.loads(Path(argument).read_text("utf-8"))
    engine = bm25s.BM25()
    texts = [Path(it["path"]).read_text("utf-8", "replace") for it in skills]
    engine.index(tokens(texts), show_progress=False)
    engine.save("bm25s", corpus=[{"name": it["name"]} for it in skills], show_progress=False)
else:
    engine = bm25s.BM25.load("bm25s", load_corpus=True, mmap=True, show_progress=False)
    limit = min(10, len(engine.corpus))
    hits, scores = engine.retrieve(tokens([argument]), k=limit, show_progress=False)
    print(json.dumps([hit for hit, score in zip(hits[0], scores[0], strict=True) if score > 0]))
