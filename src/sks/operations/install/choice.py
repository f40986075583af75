"""Chooses which of a source's skills are installed, and tells the user what is left out."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sks.base.display import one_line
from sks.base.errors import SksError
from sks.library import Library
from sks.operations.install import fetch, sources, vet
from sks.operations.install.fetch import Checkout
from sks.operations.install.ignored import Ignored
from sks.skills.source import choosing, omissions
from sks.skills.source.contents import Contents, Gap
from sks.skills.source.offer import Offer, Standing


class Choice(NamedTuple):
    offers: list[Offer]
    """All that the source holds."""
    chosen: list[Offer]
    nested: list[Offer]
    """The skills that come inside the chosen ones."""
    ignored: Ignored


def offered(
    library: Library, source_text: str, subdir: str = "", names: Sequence[str] = ()
) -> list[Offer]:
    """Return the skills that `add` would install, with those that come inside them."""
    source = sources.within(sources.parse(source_text), subdir)
    with fetch.fetched(source) as checkout:
        choice = to_install(library, checkout, [*names, source.skill] if source.skill else [*names])
        installable = [offer for offer in choice.chosen if _passes(library, choice.ignored, offer)]
    nested = choosing.nested(choice.nested, installable)
    for offer in nested[: omissions.MOST_OF_A_KIND]:
        message = f"{offer.name} comes inside another skill. --skill adds it alone."
        library.notify(one_line(message))
    return sorted(installable + nested, key=lambda offer: offer.name)


def _passes(library: Library, ignored: Ignored, offer: Offer) -> bool:
    """Tell whether the skill's files could be installed, and if not say why."""
    try:
        vet.require_safe(ignored.applied_to(offer))
    except SksError as error:
        library.notify(one_line(f"{error} It can't be installed."))
        return False
    return True


def to_install(library: Library, checkout: Checkout, names: list[str]) -> Choice:
    """Return the skills to install. One that git ignores comes only if it was asked for."""
    contents = Contents(checkout.start, checkout.folder, library.config().max_file_size)
    ignored = Ignored(checkout, contents.offers)

    def preference(offer: Offer) -> tuple[bool, bool]:
        return offer.standing >= Standing.BUNDLED, ignored.has(offer)

    chosen = []
    staying = []
    preferred_first = sorted(contents.offers, key=preference)
    for offer in announced(library, contents, preferred_first, names, checkout.source.subdir):
        was_asked_for = bool(names) or offer.unit == contents.start
        if was_asked_for or not ignored.has(offer):
            chosen.append(offer)
        else:
            message = f"stays, since Git ignores it. --skill {offer.name} adds it."
            staying.append(Gap(offer.path, "skills that git ignores", message))
    _tell(library, contents, staying)
    unignored = [offer for offer in contents.offers if not ignored.has(offer)]
    return Choice(contents.offers, chosen, choosing.nested(unignored, chosen), ignored)


def announced(
    library: Library, contents: Contents, offers: list[Offer], names: list[str], subdir: str = ""
) -> list[Offer]:
    """Choose among the offers, the preferred first, and tell the user what is left out."""
    try:
        chosen = choosing.choose(offers, names)
    except SksError:
        # What was wanted may be in a submodule, or too large.
        gaps = contents.gaps if names else omissions.gaps(contents, [], whole=True)
        _tell(library, contents, gaps)
        raise
    _tell(library, contents, omissions.gaps(contents, chosen, whole=not names, subdir=subdir))
    return chosen


def _tell(library: Library, contents: Contents, gaps: Iterable[Gap]) -> None:
    for line in omissions.lines(gaps, contents.top):
        library.notify(line)
