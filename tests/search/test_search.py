import os

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA
from support import found, skill

from sks import Library, SksError
from sks.search import spelling

SKILLS = {
    "image_resize": "Scale pictures to a given width",
    "resize": "Change the size of a terminal",
    "image-tools": "Resize an image, crop an image, or resize many images at once",
    "kubernetes-deployment": "Roll out containers to a cluster",
    "kube-notes": "Notes that mention kube",
    "alpha": "Modern C++ templates",
    "beta": "Unit tests in C#",
    "gamma": "Pointers in C",
    "delta": "Build .NET services",
    "epsilon": "Cast a fishing net",
    "zeta": "Servers in Node.js",
    "eta": "Visit each node of a graph",
    "menu": "Print the café menu",
    "pulls": "Review GitHub pull requests",
    "zh": "批量压缩图片并生成周报",
    "ja": "データベースのバックアップを作成します",
    "ko": "데이터베이스를 백업합니다",
    "ru": "Сжатие изображений для сайта",
    "hi": "चित्र का आकार बदलें",
}


@pytest.fixture
def library():
    for name, description in SKILLS.items():
        skill(name, description)
    return Library()


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("resize", "resize"),
        ("image_resize", "image_resize"),
        ("Resizing Images", "image_resize"),
        ("imageResize", "image_resize"),
        ("imageresize", "image_resize"),
        ("imgrsz", "image_resize"),
        ("ima res", "image_resize"),
        ("kuberntes", "kubernetes-deployment"),
        ("deploym", "kubernetes-deployment"),
        ("contianers clutser", "kubernetes-deployment"),
        ("fishingnet", "epsilon"),
        ("CAFE", "menu"),
        ("cafe\u0301", "menu"),
        ("github", "pulls"),
        ("git hub", "pulls"),
        ("周报", "zh"),
        ("图片压缩", "zh"),
        ("图", "zh"),
        ("バックアップ", "ja"),
        ("ﾊﾞｯｸｱｯﾌﾟ", "ja"),
        ("백업", "ko"),
        ("изображение", "ru"),
        ("आकार", "hi"),
    ],
)
def test_the_right_skill_comes_first(library, query, first):
    assert found(query)[0] == first


@pytest.mark.parametrize(
    ("query", "only"), [("c++", "alpha"), ("C#", "beta"), (".net", "delta"), ("node.js", "zeta")]
)
def test_names_with_symbols_stay_distinct(library, query, only):
    assert found(query) == [only]


def test_guesses_rank_below_true_matches(library):
    assert found("kube") == ["kube-notes", "kubernetes-deployment"]


def test_order_case_and_separators_make_no_difference(library):
    assert (
        found("crop images")
        == found("IMAGE, cropping")
        == found("image-crop")
        == found("cropImage")
    )


@pytest.mark.parametrize("query", ["xqzvw", "asdf", "zzz qqq", "", "***", "skills/SKILL.md"])
def test_gibberish_and_paths_find_nothing(library, query):
    assert found(query) == []


def test_the_body_affects_order_but_adds_no_hits_unless_requested():
    skill("a", "Makes charts")
    skill("b", "Makes charts", body="Uses gnuplot for charts.")
    assert found("charts gnuplot") == ["b", "a"]
    assert found("gnuplot") == []
    assert found("gnuplot", body=True) == ["b"]


def test_tags_keywords_and_filters():
    skill("a", more="tags: [Ops, disk]\nwhen_to_use: outages\nkeywords: [pager]\ncategory: sre\n")
    skill("b", more="tags: [ops]\n")
    skill("c", more="tags: [ops]\ndisable-model-invocation: yes\n")
    assert found("outage") == found("pager") == found("sre") == ["a"]
    assert found("thing", tags=["OPS", "disk"]) == ["a"]
    assert found("c") == []
    assert found("thing", disabled=True)[0] == "b"
    assert len(found("thing", disabled=True)) == 3


def test_equal_scores_are_ordered_by_name():
    for name in "dcbe":
        skill(name * 4)
    assert found("thing", 3) == ["bbbb", "cccc", "dddd"]


def test_copies_show_once_and_same_named_skills_twice_with_the_projects_first(own):
    for root in ("skills", own):
        skill("copy", root=root)
    mine = skill("deploy", "Ship, ship, ship", root=own)
    theirs = skill("deploy", "Among very many other long words, ship")
    assert found("copy") == ["copy"]
    for query in ("deploy", "ship"):
        assert [hit.skill.path for hit in Library().search(query)] == [str(theirs), str(mine)]
        assert Library().search(query, 1)[0].skill.path == str(theirs)
    os.remove("skills/copy/SKILL.md")
    assert found("copy") == ["copy"]


def test_a_whole_task_works_and_more_than_the_limit_is_refused(library):
    task = " ".join(f"filler{number}" for number in range(2000))
    assert found(f"{task} roll out the containers")[0] == "kubernetes-deployment"
    with pytest.raises(SksError, match="64 KB"):
        found("é" * 33_000)


def test_explain_names_terms_and_fields(library):
    (hit,) = library.search("kuberntes cluster", 1, explain=True)
    assert hit.score > 0
    assert hit.terms == [
        {"word": "cluster", "term": "cluster", "as": "word", "in": ["description"]},
        {"word": "kuberntes", "term": "kubernet", "as": "typo", "in": ["name"]},
    ]


def test_any_text_is_a_query(library):
    @given(st.text() | st.text('"*:^()[]{}~\\/+#.-AND OR\0\udc80İß'))
    def run(query):
        assert set(found(query, explain=True)) <= SKILLS.keys()

    run()


@given(st.text("abc", max_size=6), st.text("abc", max_size=6), st.integers(0, 2))
def test_edit_distance_agrees_with_rapidfuzz(a, b, edits):
    assert spelling.is_within_edits(a, b, edits) == (OSA.distance(a, b) <= edits)


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("necesito la factura de un pedido para que la pague", "facturas"),
        ("je veux une facture pour le client de la boutique", "factures"),
        ("ich will die Rechnung für den Kunden mit der Post", "rechnung"),
    ],
)
def test_foreign_stop_words_do_not_outrank_the_important_word(query, first):
    skill("facturas", "Genera facturas")
    skill("factures", "Produit une facture")
    skill("rechnung", "Schreibt Rechnungen")
    skill("es", "Despliega la web de la empresa para que los usuarios de un piso la usen")
    skill("fr", "Déploie le site de la société pour que je le voie sur une page")
    skill("de", "Stellt die Seite für den Betrieb mit der Firma bereit, wenn ich will")
    assert found(query)[0] == first


def test_a_word_that_is_a_stop_word_in_another_language_still_counts():
    skill("models", "Writes AI agent prompts")
    skill("estate", "Writes estate agent prompts")
    assert found("ai agent prompts")[0] == "models"


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("kamera", ["film"]),
        ("replikation", ["db"]),
        ("Rechnungsprüfung", ["pruefer"]),
        ("Eingangsrechnung", ["pruefer"]),
    ],
)
def test_compounds_and_their_parts_find_each_other(query, names):
    skill("db", "Richtet eine Datenbankreplikation ein")
    skill("film", "Importiert Aufnahmen der Videokamera")
    skill("pruefer", "Prüfung einer Rechnung")
    assert found(query) == names
