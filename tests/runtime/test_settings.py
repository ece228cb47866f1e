import subprocess
from pathlib import Path

import pytest

from tests.support.deployment import VOXSCREEN, environment
from voxscreen.errors import SettingsError
from voxscreen.runtime.settings import Settings, load_settings


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("UPLOADS_PER_MINUTE", "many"),
        ("UPLOADS_PER_MINUTE", "0"),
        ("PUBLIC_URL", "clinic.example"),
        ("DATABASE_URL", "mysql://user:hunter2@db/voxscreen"),
        ("TOKEN_KEYS", "hunter2"),
        ("TRUSTED_PROXIES", "everyone"),
        ("SMTP_USER", "without-a-password"),
        ("AUDIO_RETENTION_DAYS", "-1"),
        ("AUDIO_RETENTION_DAYS", "1e12"),
        ("ESCALATE_AFTER_S", "inf"),
        ("SECRETS_DIR", "/no/such/folder"),
        ("REQUIRE_SECOND_FACTORS", "true"),
    ],
)
def test_a_bad_setting_is_named_and_a_secret_is_not_quoted(monkeypatch, name, value):
    monkeypatch.setenv(f"VOXSCREEN_{name}", value)
    with pytest.raises(SettingsError, match=f"VOXSCREEN_{name}") as error:
        load_settings()
    assert "hunter2" not in str(error.value)


def test_a_bad_setting_stops_start_up_with_one_line(tmp_path):
    command = [VOXSCREEN, "serve", "--data-dir", tmp_path]
    stopped = subprocess.run(command, env=environment(smtp_port="smtp"), capture_output=True, text=True)
    assert stopped.returncode == 1
    assert stopped.stderr.startswith("voxscreen: VOXSCREEN_SMTP_PORT") and stopped.stderr.count("\n") == 1


def test_every_setting_is_documented():
    page = (Path(__file__).parents[2] / "docs/settings.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name.upper()}`" not in page] == []
