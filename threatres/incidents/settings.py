"""The `[resolve]` table of threatres.toml."""

from pydantic import NonNegativeInt

from threatres.model.rules import Rules
from threatres.settings import SettingsTable


class ResolveSettings(SettingsTable):
    table_name = "resolve"

    domain_window_days: NonNegativeInt = Rules.domain_window_days
    name_window_days: NonNegativeInt = Rules.name_window_days
    disabled_rules: tuple[str, ...] = ()

    def rules(self) -> Rules:
        return Rules(self.domain_window_days, self.name_window_days, tuple(sorted(self.disabled_rules)))
