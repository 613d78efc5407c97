import pytest

from microduck_core.config.profile import load_profile
from microduck_core.errors import InputError


@pytest.mark.parametrize(
    ("path", "cause"),
    [("~nobody_here/duck.json", "no user 'nobody_here'"), ("loop.json", "link")],
)
@pytest.mark.parametrize(
    "line", ["", "extends: '{}'", "extends: official\nsimulation: {{actuator: '{}'}}"]
)
def test_a_path_that_leads_nowhere_gets_one_clear_line(tmp_path, monkeypatch, path, cause, line):
    (tmp_path / "loop.json").symlink_to("loop.json")
    (tmp_path / "duck.yaml").write_text(line.format(path))
    monkeypatch.chdir(tmp_path if not line else "/")
    with pytest.raises(InputError, match=cause) as raised:
        load_profile(tmp_path / "duck.yaml" if line else path)
    assert "\n" not in str(raised.value)
