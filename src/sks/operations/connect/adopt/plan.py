"""What one `sks adopt` changes, and what it leaves."""

from dataclasses import dataclass, field
from typing import NamedTuple

from sks.skills.additions import Addition
from sks.storage.adoptions import Adoption


class Move(NamedTuple):
    name: str
    old_path: str
    new_path: str


@dataclass
class Plan:
    new_switches: list[Addition] = field(default_factory=list)
    dropped_switches: list[Addition] = field(default_factory=list)
    moving_out: list[Adoption] = field(default_factory=list)
    moving_back: list[Adoption] = field(default_factory=list)
    tokens_saved: int = 0
    """The most that a conversation gains. It is negative when skills are listed again."""
    skipped: dict[str, str] = field(default_factory=dict)
    """The paths of the skills that were asked for but can't be dealt with, and why."""
    left_listed: dict[str, str] = field(default_factory=dict)
    """The paths of the skills that are meant to stay as they are, and why."""
    warnings: list[str] = field(default_factory=list)

    @property
    def moves(self) -> list[Move]:
        back = [Move(skill.name, skill.target, skill.origin) for skill in self.moving_back]
        return back + [Move(skill.name, skill.origin, skill.target) for skill in self.moving_out]

    @property
    def adopted(self) -> set[str]:
        """The names of the skills that leave a listing."""
        return _names(self.new_switches, self.moving_out)

    @property
    def relisted(self) -> set[str]:
        """The names of the skills that return to a listing."""
        return _names(self.dropped_switches, self.moving_back)

    def record(self) -> dict[str, object]:
        moved = [
            {"name": move.name, "from": move.old_path, "to": move.new_path} for move in self.moves
        ]
        return {
            "switches_added": list(map(_switch_record, self.new_switches)),
            "switches_removed": list(map(_switch_record, self.dropped_switches)),
            "moved": moved,
            "skipped": self.skipped,
            "left_listed": self.left_listed,
            "warnings": self.warnings,
            "tokens_saved": self.tokens_saved,
        }


def _names(switches: list[Addition], moves: list[Adoption]) -> set[str]:
    return {switch.skill or "" for switch in switches} | {move.name for move in moves}


def _switch_record(switch: Addition) -> dict[str, object]:
    return {"name": switch.skill, "agent": switch.agent, "file": switch.path}
