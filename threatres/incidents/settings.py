"""The `[resolve]` table of threatres.toml."""

from typing import Any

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

    def chosen(self) -> dict[str, Any]:
        """The settings that differ from their defaults. A release may change a default, or add a setting."""
        chosen = self.model_dump(mode="json", exclude_defaults=True)
        return {name: sorted(value) if isinstance(value, list) else value for name, value in chosen.items()}

    def first_release_rules(self) -> str:
        """These settings as the first release wrote them, with its rules' version and its defaults."""
        values: dict[str, Any] = {"domain_window_days": 90, "name_window_days": 30} | self.chosen()
        values["disabled"] = tuple(values.pop("disabled_rules", ()))
        return f"(3, Rules({', '.join(f'{name}={value!r}' for name, value in values.items())}))"
