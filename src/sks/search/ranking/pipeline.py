"""Orders the hits of a query: by tier, and within a tier by score."""

from __future__ import annotations

from tantivy import Occur, Query

from sks.base.names import folded
from sks.search.hit import Hit
from sks.search.query import Parsed, unscored
from sks.search.ranking import names
from sks.search.text import valid
from sks.skills.skill import SCOPES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from sks.search.index.store import Snapshot
    from sks.skills.skill import Skill

NAME, EVERY_WORD, NEAR_NAME, SOME_WORDS = "name", "every word", "near name", "some words"
"""The tiers, from the top."""

_TIERED_UP_TO = 12  # no header holds every word of a longer text
_TIER_STEP = 256.0  # above any score that one word can earn


class Ranking:
    """One query against one snapshot."""

    def __init__(
        self, snapshot: Snapshot, query: str, tags: list[str], disabled: bool, body: bool
    ) -> None:
        self.tags, self.disabled = tags, disabled
        self.query = parsed = Parsed(snapshot, query)
        self.scoring = parsed.scoring()
        self.matching = parsed.any_word("text" if body else "head")
        filters = [(Occur.Must, parsed.term("keys", valid(f"tag:{folded(it)}"))) for it in tags]
        filters = filters or [(Occur.Must, Query.all_query())]
        if not disabled:
            filters.append((Occur.MustNot, parsed.term("keys", "disabled")))
        self.allowed = unscored(Query.boolean_query(filters))

    def top(self, limit: int) -> list[Hit]:
        hits: dict[str, Hit] = {}
        for hit in self._tiers(limit):
            if hits.setdefault(hit.skill.path, hit) is hit and len(hits) == limit:
                break
        return list(hits.values())

    def _tiers(self, limit: int) -> Iterator[Hit]:
        """Lazily, since the first tiers often fill the limit. A skill may come twice."""
        query = self.query
        yield from (Hit(skill, 0.0, NAME) for skill in names.exact(query, self.allowed, limit))
        if not query.words:
            return
        scored = self._scored(limit)
        yield from (hit for hit in scored if hit.match == EVERY_WORD)
        yield from (Hit(skill, 0.0, NEAR_NAME) for skill in names.near(query, self.allowed))
        yield from scored

    def _scored(self, limit: int) -> list[Hit]:
        query = self.query
        clauses = [(Occur.Must, unscored(self.matching)), (Occur.Must, self.allowed)]
        clauses.append((Occur.Should, self.scoring))
        step = _TIER_STEP * sum(word.weight for word in query.words)
        if tiered := len(query.words) <= _TIERED_UP_TO:
            clauses.append((Occur.Should, Query.const_score_query(query.every_word(), step)))

        def search(clauses: list[tuple[Occur, Query]], limit: int) -> list[tuple[Hit, bool]]:
            found = []
            for score, skill, contested in query.snapshot.top(Query.boolean_query(clauses), limit):
                upper = tiered and score > step - 1
                match = EVERY_WORD if upper else SOME_WORDS
                found.append((Hit(skill, round(abs(score - upper * step), 3), match), contested))
            return found

        found = search(clauses, limit)
        hits = [hit for hit, _ in found]
        for name in {hit.skill.name for hit, contested in found if contested}:
            rivals = search([*clauses, (Occur.Must, self.named(name))], 1000)
            put_winners_first(hits, [rival.skill for rival, _ in rivals])
        return hits

    def admits(self, skill: Skill) -> bool:
        """The filters, for hits that don't come from the engine."""
        return (self.disabled or not skill.disabled) and skill.has_tags(self.tags)

    def named(self, name: str) -> Query:
        return unscored(self.query.term("keys", valid(f"name:{name}")))


def put_winners_first(hits: list[Hit], matching: list[Skill]) -> None:
    """The places that a name has earned go first to the project's skill of that name."""
    by_name: dict[str, list[Skill]] = {}
    for skill in {skill.path: skill for skill in matching}.values():
        by_name.setdefault(skill.name, []).append(skill)
    for rivals in by_name.values():
        rivals.sort(key=lambda skill: SCOPES.index(skill.scope))
    for hit in hits:
        if waiting := by_name.get(hit.skill.name):
            hit.skill = waiting.pop(0)
