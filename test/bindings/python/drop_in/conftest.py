import pytest

pytest.register_assert_rewrite("side_by_side")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """Each test starts with an empty cache, and in a folder of its own."""
    monkeypatch.setenv("LINNET_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("LINNET_CACHE_MEGABYTES", raising=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "cache"
