"""The suite of `make test-live` is never run from here. These tests check that it still loads, and stays off."""

import shutil
from pathlib import Path

import pytest

from live_tests import conftest as live_fixtures
from live_tests import test_services as live_services
from threatres.channels.service.channels import channel_names, find_channel
from threatres.settings import Settings


def test_its_settings_load_and_only_channels_with_their_secrets_are_tried(monkeypatch, tmp_path):
    shutil.copy(Path(live_fixtures.__file__).with_name("threatres.toml"), tmp_path)
    settings = Settings(home=tmp_path)
    declared = [find_channel(settings, name) for name in channel_names(settings)]
    monkeypatch.setenv("LIVE_SLACK_URL", "http://127.0.0.1/slack")
    for variable in ("LIVE_TEAMS_URL", "LIVE_DISCORD_URL"):
        monkeypatch.delenv(variable, raising=False)
    assert {"slack", "teams", "discord"} <= {channel.type for channel in declared}
    assert [channel.type for channel in live_services.with_secrets(declared) if channel.type != "console"] == ["slack"]


def test_the_suite_does_nothing_unless_it_is_asked_for(monkeypatch, tmp_path_factory, pytestconfig):
    monkeypatch.delenv("LIVE_SETTINGS", raising=False)
    with pytest.raises(pytest.skip.Exception, match="make test-live"):
        next(live_fixtures.workspace.__wrapped__(tmp_path_factory))
    assert pytestconfig.getini("testpaths") == ["threatres_tests"]
