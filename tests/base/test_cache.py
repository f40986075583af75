"""The fallback cache is in the shared temporary folder, where another user could plant one."""

import os

import pytest

from sks.base import cache

pytestmark = pytest.mark.skipif(not hasattr(os, "getuid"), reason="needs owners and modes")


@pytest.mark.parametrize(("is_ours", "mode"), [(True, 0o700), (True, 0o755), (False, 0o700)])
def test_fallback_cache_is_used_only_if_private_and_owned_by_this_user(
    tmp_path, monkeypatch, is_ours, mode
):
    user = os.getuid() + (0 if is_ours else 1)
    folder = tmp_path / f"tmp/.sks-cache-{user}"
    folder.mkdir()
    folder.chmod(mode)
    monkeypatch.setattr(os, "getuid", lambda: user)
    monkeypatch.setattr(cache, "_list_temp_cache_roots", lambda: [str(folder)])
    is_safe = is_ours and mode == 0o700
    assert (str(folder) in cache.read_paths()) == is_safe
    assert (cache.ensure_temp_cache_folder() == str(folder)) == is_safe
