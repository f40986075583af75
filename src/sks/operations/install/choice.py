"""Chooses which of a source's skills are installed, and tells the user what is left out."""

from sks.base.display import one_line
from sks.library import Library
from sks.operations.install import discover, git, sources
from sks.operations.install.discover import Offer
from sks.operations.install.git import Checkout
from sks.operations.install.ignored import Ignored


def offered(library: Library, source_text: str, subdir: str = "") -> list[Offer]:
    """Return the skills that a source offers, one for each name."""
    source = sources.within(sources.parse(source_text), subdir)
    with git.fetched(source) as checkout:
        offers = discover.offers(checkout.start, library.config().max_file_size)
    names = [source.skill] if source.skill else [offer.name for offer in offers]
    return discover.choose(offers, names)


def to_install(
    library: Library, checkout: Checkout, offers: list[Offer], ignored: Ignored, names: list[str]
) -> list[Offer]:
    """Return the skills to install. One that git ignores comes only if it was asked for."""
    chosen = []
    # Of two skills with one name, the one that git does not ignore is taken.
    for offer in discover.choose(sorted(offers, key=ignored.has), names):
        was_asked_for = bool(names) or offer.unit == checkout.start
        if was_asked_for or not ignored.has(offer):
            chosen.append(offer)
        else:
            message = f"Git ignores {offer.path}, so it stays. --skill {offer.name} adds it."
            library.notify(one_line(message))
    return chosen
