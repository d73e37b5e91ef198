"""Keeps text out of Dagster, whose UI has no accounts.

The text goes to a file in the home, and Dagster gets the file's path. Commands put the text back before they print it.
"""

import hmac
import re
import secrets
from datetime import datetime
from pathlib import Path

from threatres.settings import Settings

_FOLDER = "withheld"
_NAME_LENGTH = 16


def withhold(settings: Settings, text: str) -> str:
    """Save the text, and return words that say where to read it. The same text always goes to the same file."""
    try:
        folder = settings.folder(_FOLDER)
        # Without a key, a reader could confirm a guess at the text from the file's name.
        if not (key := folder / "key").exists():
            key.write_bytes(secrets.token_bytes())
        content = text.encode(errors="replace")
        path = folder / f"{hmac.digest(key.read_bytes(), content, 'sha256').hex()[:_NAME_LENGTH]}.txt"
        path.write_bytes(content)
    except OSError as error:
        return f"the details could not be saved: {error.strerror}"
    return f"see {path}"


def reveal(settings: Settings, text: str) -> str:
    """The text, with what `withhold` saved in place of each reference to it."""

    def saved_text(reference: re.Match[str]) -> str:
        path = Path(reference[1])
        return reveal(settings, path.read_text("utf-8")) if path.exists() else reference[0]

    folder = re.escape(str(settings.home / _FOLDER))
    return re.sub(rf"see ({folder}/[0-9a-f]{{{_NAME_LENGTH}}}\.txt)", saved_text, text)


def delete_withheld(settings: Settings, cutoff: datetime) -> None:
    """Delete the texts that were last saved before the cutoff."""
    for path in settings.folder(_FOLDER).glob("*.txt"):
        if path.stat().st_mtime < cutoff.timestamp():
            path.unlink(missing_ok=True)
