"""The stage that reorders hits by their meaning, and adds those that share no word."""

import numpy as np

from sks.base.progress import Progress
from sks.search.hit import MEANING, NAME, NEAR_NAME, Hit
from sks.search.ranking import names, rank
from sks.search.ranking.request import Request
from sks.search.semantic.model import Model
from sks.search.semantic.vectors import vectors_of

LEXICAL = 0.3
MIN_COSINE = 0.2
_POOL = 100


def rank_with_meaning(request: Request, limit: int, model: Model, progress: Progress) -> list[Hit]:
    query = request.query
    lexical = rank(request, max(limit, _POOL))
    skills = request.snapshot.skills()
    is_language = lexical or model.knows_any([word.typed for word in query.words])
    if not (skills and is_language and model.reads(query.text)):
        return lexical[:limit]
    named = [place for place, hit in enumerate(lexical, 1) if hit.match in (NAME, NEAR_NAME)]
    hits = lexical[: max(named, default=0)]
    rest = {hit.skill.path: hit for hit in lexical[len(hits) :]}
    best = max((hit.score for hit in lexical), default=0.0) or 1.0
    vectors = vectors_of(request.snapshot, model, progress)
    scores = np.einsum("ij,j->i", vectors, model.embed(query.text)).astype(float)
    for row, skill in enumerate(skills):
        if skill.path in rest:
            scores[row] += LEXICAL * (rest[skill.path].score / best) ** 2
    seen = {(hit.skill.name, hit.skill.digest) for hit in hits}
    for row in np.argsort(-scores.round(4), kind="stable"):
        skill, known = skills[row], rest.get(skills[row].path)
        if len(hits) >= limit:
            break
        if (known or scores[row] >= MIN_COSINE) and request.admits(skill):
            if (skill.name, skill.digest) not in seen:
                tier = known.match if known else MEANING
                hits.append(Hit(skill, round(float(scores[row]), 4), tier, contested=True))
            seen.add((skill.name, skill.digest))
    return names.winners_first(request, hits[:limit])
