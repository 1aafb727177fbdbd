import json
from pathlib import Path

import pytest

import assent
from assent._login import settings_folder


@pytest.fixture
def saved(monkeypatch, tmp_path):
    for name in ("ASSENT_URL", "ASSENT_CLIENT_ID", "ASSENT_CLIENT_SECRET"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    path = tmp_path / ".config/assent/login.json"
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps({"url": "https://assent.invalid", "client_id": "laptop", "client_secret": "hunter2"}))
    monkeypatch.setattr("sys.platform", "linux")


@pytest.mark.parametrize(
    ("platform", "xdg", "folder"),
    [
        ("linux", "", "/home/.config"),
        ("linux", "/xdg", "/xdg"),
        ("darwin", "/xdg", "/home/Library/Application Support"),
        ("win32", "/xdg", "/roaming"),
    ],
)
def test_settings_folder_is_that_of_assent_login(monkeypatch, platform, xdg, folder):
    for name, value in {"HOME": "/home", "XDG_CONFIG_HOME": xdg, "APPDATA": "/roaming"}.items():
        monkeypatch.setenv(name, value)
    assert settings_folder(platform) == Path(folder)


@pytest.mark.usefixtures("saved")
@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("ASSENT_URL", "https://other.invalid", "logged in to https://assent.invalid"),
        ("ASSENT_CLIENT_SECRET", "hunter2", "set all of"),
        ("ASSENT_CLIENT_SECRET_FILE", "hunter2", "No such file"),
        ("XDG_CONFIG_HOME", "relative", "not an absolute path"),
    ],
)
def test_a_variable_that_contradicts_the_saved_login_is_refused(monkeypatch, name, value, message):
    assert "hunter2" not in repr(assent.Login.find())
    monkeypatch.setenv(name, value)
    with pytest.raises(assent.LoginError, match=message) as refusal:
        assent.Login.find()
    assert "hunter2" not in str(refusal.value)
