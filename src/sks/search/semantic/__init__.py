"""Ranks by meaning as well as by words. It needs the `semantic` extra."""

from collections.abc import Callable

from sks.base.errors import SksError

try:
    import numpy as np

    from sks.search.semantic.model import load_model
    from sks.search.semantic.vectors import vectors_of
except ImportError as error:
    raise SksError(
        f"Semantic search needs {error.name}, which comes with the `semantic` extra. "
        "Install sks again with it: pip install '.[semantic]' in its source folder.",
        "missing_extra",
    ) from None

from sks.search.hit import Hit
from sks.search.index.build import Progress
from sks.search.index.store import Snapshot
from sks.search.ranking import pipeline
from sks.search.ranking.pipeline import Ranking

__all__ = ["Fusion", "embed_library"]

LEXICAL = 0.3
"""What the best lexical hit adds to its cosine. Others add the square of their share of that."""

MIN_COSINE = 0.2
_POOL = 100


def embed_library(
    snapshot: Snapshot, model: str, progress: Progress, notify: Callable[[str], None]
) -> None:
    vectors_of(snapshot, load_model(model, notify), progress)


class Fusion:
    """Wraps a lexical ranking. Names that match keep their places at the top."""

    def __init__(
        self, ranking: Ranking, model: str, progress: Progress, notify: Callable[[str], None]
    ) -> None:
        self.ranking = ranking
        self.model = load_model(model, notify)
        self.progress = progress

    def top(self, limit: int) -> list[Hit]:
        ranking, query = self.ranking, self.ranking.query
        lexical = ranking.top(max(limit, _POOL))
        skills = query.snapshot.skills()
        is_language = lexical or self.model.knows_any([word.typed for word in query.words])
        if not (skills and is_language and self.model.reads(query.text)):
            return lexical[:limit]
        named = [
            at
            for at, hit in enumerate(lexical, 1)
            if hit.match in (pipeline.NAME, pipeline.NEAR_NAME)
        ]
        hits = lexical[: max(named, default=0)]
        rest = {hit.skill.path: hit for hit in lexical[len(hits) :]}
        best = max((hit.score for hit in lexical), default=0.0) or 1.0

        # Not a matrix product, whose rounding depends on how many threads share the work.
        vectors = vectors_of(query.snapshot, self.model, self.progress)
        scores = np.einsum("ij,j->i", vectors, self.model.embed(query.text)).astype(float)
        for at, skill in enumerate(skills):
            if skill.path in rest:
                scores[at] += LEXICAL * (rest[skill.path].score / best) ** 2
        seen = {(hit.skill.name, hit.skill.digest) for hit in hits}
        fused: list[Hit] = []
        for at in np.argsort(-scores.round(4), kind="stable"):
            skill, known = skills[at], rest.get(skills[at].path)
            if len(hits) + len(fused) >= limit:
                break
            if (known or scores[at] >= MIN_COSINE) and ranking.admits(skill):
                if (skill.name, skill.digest) not in seen:
                    fused.append(
                        Hit(skill, round(float(scores[at]), 4), known.match if known else "meaning")
                    )
                seen.add((skill.name, skill.digest))
        pipeline.put_winners_first(fused, [hit.skill for hit in [*fused, *rest.values()]])
        return (hits + fused)[:limit]
