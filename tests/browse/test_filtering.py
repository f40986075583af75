import pytest
from support import skill

from sks import Library
from sks.browse.filtering import search_as_typed


@pytest.mark.parametrize(
    ("typed", "names"),
    [
        ("", ["brew", "crop", "scan"]),
        ("#", ["brew", "crop", "scan"]),
        ("#IMAGE", ["crop"]),
        ("#ima", ["crop", "scan"]),
        ("#ima #png", ["crop"]),
        ("scan #ima", ["scan"]),
        ("#cafe\u0301", ["brew"]),
        ("#none", []),
    ],
)
def test_a_tag_filter_is_exact_if_the_tag_exists_and_otherwise_a_prefix(typed, names):
    skill("brew", more="tags: [Café]\n")
    skill("crop", more="tags: [image, png]\n")
    skill("scan", more="tags: [images]\n")
    assert [found.name for found in search_as_typed(Library(), typed).skills] == names
