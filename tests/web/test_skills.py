"""What the pages of skills show, and what they refuse."""

import os
import re
import sys
from html import unescape

import pytest
from support import found, script, skill, sks, write
from support.web import admitted_client, running_ui

from sks import Library, SksError
from sks.agent_view.skill_ids import SkillIds
from sks.base import editor
from sks.browse import paging
from sks.browse.paging import Filters


def links_in(response):
    return list(map(unescape, re.findall(r'class="skill-name" href="(.*?)"', response.text)))


def test_pages_follow_the_order_of_search_and_filters_reach_past_the_best_hits():
    for number in range(70):
        skill(f"deploy-{number}", "Deploy it" + " now" * number)
    skill("other", "Does much, and can also deploy", "disable-model-invocation: true\n")
    library = Library()
    filters = Filters("deploy", state="enabled")
    pages = [paging.get_page(library, filters, number) for number in (1, 2, 99)]
    assert [one.name for page in pages for one in page.skills] == found("deploy", 100)
    disabled = paging.get_page(library, filters._replace(state="disabled"))
    assert [one.name for one in disabled.skills] == ["other"]


def test_a_request_reaches_only_skills_and_their_bundled_files(project):
    path = skill("pdf")
    write("skills/pdf/.env", "hidden words")
    write("skills/private.txt", "hidden words")
    skill_id = SkillIds(Library()).get_id(Library().get("pdf"))
    with running_ui() as address:
        client = admitted_client(address)
        assert client.get("/skill", params={"id": str(path)}).status_code == 404
        for name in (".env", "../private.txt", str(project / "skills/private.txt")):
            response = client.get("/skill/file", params={"id": skill_id, "path": name})
            assert response.status_code == 404
        for query in ("page=x", "scope=x", "state=x"):
            assert client.get(f"/?{query}").status_code == 400
        assert client.get("/?q=pdf&page=999999").status_code == 200
        removal = client.post("/skill/remove", json={"id": skill_id, "consent": "stale"})
        assert removal.status_code == 409
    assert path.exists()


def test_an_installed_skill_names_its_source(tmp_path):
    skill("pdf", root=tmp_path / "source")
    sks("add", tmp_path / "source", "--yes")
    with running_ui() as address:
        client = admitted_client(address)
        [link] = links_in(client.get("/?scope=user"))
        text = client.get(link).text
    assert str(tmp_path / "source") in text
    assert 'href="updates"' in text


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have an editor to fall back on")
@pytest.mark.parametrize("command", ["vim", "/usr/bin/nano -w", "emacs -nw", "no-such-editor"])
def test_a_terminal_editor_is_refused_with_advice(monkeypatch, command):
    monkeypatch.setenv("VISUAL", command)
    with pytest.raises(SksError, match="Set VISUAL"):
        editor.open_in_gui_editor(str(skill("pdf")))


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a named pipe")
def test_the_editor_gets_the_file_and_is_not_waited_for(monkeypatch, tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    monkeypatch.setenv("VISUAL", f"sh -c 'echo \"$0\" > {pipe}'")
    path = str(skill("pdf"))
    editor.open_in_gui_editor(path)
    assert pipe.read_text().strip() == path


def test_a_disabled_script_has_a_page_in_chinese_too():
    script("tidy up & go", "print(1 < 2)\n", "disable-model-invocation: true\n")
    with running_ui() as address:
        client = admitted_client(address)
        client.headers["Accept-Language"] = "zh-CN"
        [link] = links_in(client.get("/?state=disabled"))
        text = client.get(link).text
    assert "print(1 &lt; 2)" in text
    assert "已停用" in text
