"""With the real model, which the first run downloads."""

import json
import os
import subprocess
import sys

import pytest
from support import found, global_config, skill, sks, sks_json, write

pytest.importorskip("onnxruntime", reason="needs onnxruntime, which has no wheel here")

from sks import Library, SksError
from sks.search.semantic import model_files
from sks.search.semantic.model import load_model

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
    for number in range(70):
        skill(f"filler-{number}")
    totals = []

    def progress(items, total, label):
        totals.extend([total] * (label == "Embedding"))
        for done, item in enumerate(items):
            if (label, total, done) == ("Embedding", 74, 3):
                raise InterruptedError
            yield item

    with pytest.raises(InterruptedError):
        Library(progress=progress).sync()
    Library(progress=progress).sync()
    skill("baker", "Bake pies")
    Library(progress=progress).search("dessert")
    assert totals == [74, 10, 1]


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


def test_suggestions_go_by_meaning_and_by_triggers():
    global_config("semantic: true")

    def suggested(prompt):
        return [hit.skill.name for hit in Library().suggest(prompt)]

    assert suggested("my car's motor has broken down") == ["mechanic"]
    assert suggested("yes go ahead") == suggested("plan a birthday party") == []
    skill("baker", "Bake bread and cakes", "triggers: [organise a birthday celebration]\n")
    assert suggested("plan a birthday party") == ["baker"]


def test_a_damaged_matrix_is_rebuilt():
    expected = found("pastry", semantic=True)
    folder = Library().get_snapshot().folder
    for name in os.listdir(folder):
        if name.startswith("vectors.") and not name.endswith(".about"):
            write(f"{folder}/{name}", "damaged")
    assert [hit["name"] for hit in sks_json("search", "--semantic", "pastry")] == expected


def model_folder(path, files):
    """Lay the default model out in a folder, with these settings files beside it."""
    default = model_files.find_model("Xenova/all-MiniLM-L6-v2", print, may_download=True)
    path.mkdir()
    os.symlink(default.weights, path / "model.onnx")
    os.symlink(default.tokenizer, path / "tokenizer.json")
    for name, settings in files.items():
        write(path / name, json.dumps(settings))
    return str(path)


@pytest.mark.needs_symlinks
def test_a_models_own_pooling_and_prefixes_are_used(tmp_path):
    def model(name, files):
        return load_model(model_folder(tmp_path / name, files), print)

    plain = model("plain", {})
    first_token = model("first", {"1_Pooling/config.json": {"pooling_mode_cls_token": True}})
    prefixed = model(
        "prefixed", {"config_sentence_transformers.json": {"prompts": {"query": "q: "}}}
    )
    assert plain.embed("bread") @ first_token.embed("bread") < 0.9
    assert list(prefixed.embed_query("bread")) == list(plain.embed("q: bread"))
    assert list(model("e5-small", {}).embed_query("bread")) == list(plain.embed("query: bread"))


@pytest.mark.needs_symlinks
@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"1_Pooling/config.json": {"pooling_mode_weightedmean_tokens": True}}, "can't pool"),
        ({"modules.json": [{"type": "sentence_transformers.models.Dense"}]}, "layers"),
    ],
)
def test_a_model_that_would_give_wrong_vectors_is_refused(tmp_path, files, cause):
    with pytest.raises(SksError, match=cause):
        load_model(model_folder(tmp_path / "model", files), print)
