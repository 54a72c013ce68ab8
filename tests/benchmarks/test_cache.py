import pytest

from benchmarks import cache
from benchmarks.cache import Cache


def test_results_last_until_the_code_or_the_inputs_change(tmp_path, monkeypatch):
    module = tmp_path / "measured" / "deep" / "module.py"
    module.parent.mkdir(parents=True)
    (tmp_path / "measured" / "__init__.py").touch()
    module.write_text("RATE = 1", encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(cache, "PACKAGES", ["measured"])
    assert Cache(tmp_path, "dam").value("run", int, 1) == 1
    assert Cache(tmp_path, "dam").value("run", int, 2) == 1
    assert Cache(tmp_path, "other dam").value("run", int, 3) == 3
    module.write_text("RATE = 2", encoding="utf-8")
    assert Cache(tmp_path, "dam").value("run", int, 4) == 4


def test_a_half_written_file_is_written_again(tmp_path):
    def interrupted(path):
        path.write_bytes(b"half")
        raise KeyboardInterrupt

    results = Cache(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        results.file("table.csv", interrupted)
    assert results.file("table.csv", lambda path: path.write_bytes(b"all")).read_bytes() == b"all"
