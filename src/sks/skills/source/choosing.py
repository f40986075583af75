"""Picks the skills that come from a source."""

import os
from collections.abc import Collection

from sks.base.errors import SksError
from sks.base.firsts import first_by
from sks.base.paths import lineage
from sks.base.prose import did_you_mean
from sks.skills.source.offer import Offer, Standing, name_key, registry_id

# Without names, the first of these groups that the source has skills in is the one that comes.
_BY_DEFAULT = ((Standing.DECLARED, Standing.ORDINARY), (Standing.SAMPLE,), (Standing.LOOSE,))


def choose(found: list[Offer], names: list[str]) -> list[Offer]:
    """Return the skills with these names or, without names, those that come by default.

    Of those that share a name, the first is taken.
    """
    skills = [offer for offer in found if offer.standing != Standing.AGENT_FILE]
    if not skills:
        only = ", only agents' other files" if found else ""
        raise SksError(f"The source holds no skill{only}.", "skill_not_found")
    if names:
        return _named(skills, names)
    if chosen := by_default(skills):
        return chosen
    message = "The source's skills come only when named, with --skill."
    raise SksError(message, "skill_not_found")


def by_default(found: list[Offer]) -> list[Offer]:
    """Return the skills that come unasked, less those that come inside one of the others."""
    # A sample does not stand in for a skill of its name that is held back.
    winners = first_by(found, lambda offer: name_key(offer.name)).values()
    bundles = {offer.unit for offer in found if offer.standing < Standing.BUNDLED}
    for standings in _BY_DEFAULT:
        group = [offer for offer in winners if offer.standing in standings]
        group = [offer for offer in group if _can_stand_alone(offer) or not holder(offer, bundles)]
        if group:
            units = {offer.unit for offer in group}
            outermost = [offer for offer in group if not holder(offer, units)]
            return sorted(outermost, key=lambda offer: offer.name)
    return []


def nested(found: list[Offer], chosen: list[Offer]) -> list[Offer]:
    """Return the other skills that come inside the chosen ones, one for each name."""
    units = {offer.unit for offer in chosen}
    taken = {name_key(offer.name) for offer in chosen}
    inside = [
        offer for offer in found if offer.standing < Standing.BUNDLED and holder(offer, units)
    ]
    firsts = first_by(inside, lambda offer: name_key(offer.name))
    return [offer for key, offer in firsts.items() if key not in taken]


def holder(offer: Offer, units: Collection[str]) -> str | None:
    """Return the one of these folders that the skill lies inside, if there is one."""
    folders = lineage(os.path.dirname(offer.unit))
    return next((folder for folder in folders if folder in units), None)


def _can_stand_alone(offer: Offer) -> bool:
    """Tell whether it comes even if a skill around it does not."""
    return offer.is_folder and os.path.basename(os.path.dirname(offer.unit)) == "skills"


def _named(skills: list[Offer], names: list[str]) -> list[Offer]:
    by_key = first_by(skills, lambda offer: name_key(offer.name))
    by_id = first_by(by_key.values(), lambda offer: registry_id(offer.name))
    chosen = []
    for name in names:
        offer = by_key.get(name_key(name)) or by_id.get(name_key(name))
        if offer is None:
            near = did_you_mean(name, (skill.name for skill in skills))
            hint = near or " --list shows what it has."
            raise SksError(f"The source has no skill named {name!r}.{hint}", "skill_not_found")
        chosen.append(offer)
    return list(dict.fromkeys(chosen))
