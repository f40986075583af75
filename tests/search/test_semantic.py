"""With the real model, which the first run downloads."""

import os
import subprocess
import sys

import pytest
from support import found, global_config, skill, sks, sks_json

from sks import Library

pytestmark = pytest.mark.downloads_model


@pytest.fixture(autouse=True)
def skills():
    skill("doctor", "Diagnose illness from a patient's symptoms")
    skill("mechanic", "Repair a broken automobile engine", "tags: [garage]\n")
    skill("baker", "Bake bread and cakes")
    skill("zh", "批量压缩图片")


def test_meaning_finds_what_words_miss():
    assert found("my car won't start") == []
    assert sks_json("search", "--semantic", "my car won't start")[0]["name"] == "mechanic"
    global_config("semantic: true")
    assert found("I feel sick")[0] == "doctor"
    assert "doctor" not in found("I feel sick", tags=["garage"])


@pytest.mark.parametrize(
    ("query", "names"), [("mechnic", ["mechanic"]), ("图片", ["zh"]), ("xqzvw", [])]
)
def test_names_other_scripts_and_gibberish_stay_lexical(query, names):
    assert found(query, 1, semantic=True) == names


def test_an_edit_embeds_one_skill_and_an_interrupted_run_resumes():
    global_config("semantic: true")
    for number in range(40):
        skill(f"filler-{number}")
    totals = []

    def progress(items, total, label):
        totals.extend([total] * (label == "Embedding"))
        for done, item in enumerate(items):
            if (label, total, done) == ("Embedding", 44, 3):
                raise InterruptedError
            yield item

    with pytest.raises(InterruptedError):
        Library(progress=progress).sync()
    Library(progress=progress).sync()
    skill("baker", "Bake pies")
    Library(progress=progress).search("dessert")
    assert totals == [44, 12, 1]


def test_a_folder_can_hold_the_model_and_a_missing_one_is_explained():
    from huggingface_hub import hf_hub_download

    found("warm up", semantic=True)
    folder = os.path.dirname(
        hf_hub_download("Xenova/all-MiniLM-L6-v2", "tokenizer.json", local_files_only=True)
    )
    global_config(f"semantic: true\nsemantic_model: {folder}")
    assert found("pastry")[0] == "baker"
    global_config("semantic: true\nsemantic_model: ./absent")
    assert "model.onnx" in sks("search", "pastry", code=1).stderr


def test_a_missing_extra_is_explained():
    code = "import sys; sys.modules['onnxruntime'] = None; from sks.__main__ import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", code, "search", "--semantic", "x"], capture_output=True, text=True
    )
    assert (done.returncode, "[semantic]" in done.stderr) == (1, True)
