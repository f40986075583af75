import pytest
from support.model import KEY, Model


@pytest.fixture
def model(serve, monkeypatch):
    scripted = Model()
    monkeypatch.setenv("OPENAI_API_BASE", serve(lambda request: scripted.answer(request)))
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    return scripted
