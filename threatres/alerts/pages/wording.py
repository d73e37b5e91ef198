"""What watchlists add to the templates."""

from urllib.parse import quote

from threatres.alerts.wording import standings


def watchlist_path(name: str, *parts: str) -> str:
    return "/".join(["/watchlists", *(quote(part, safe="") for part in (name, *parts))])


GLOBALS = {"supplier_words": standings, "watchlist_path": watchlist_path}
