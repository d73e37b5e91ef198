"""Serves the demo's catalogues from loopback, at the paths of the real services."""

import re
from datetime import UTC, datetime, timedelta

from threatres.demo.catalogues import invent
from threatres.sources.registry import built_in

TODAY = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0, tzinfo=None)
START = (TODAY - timedelta(days=100)).replace(day=1)
LIVE = ("ransomwatch", "ransomware_live", "ransomfeed", "ransomlook", "cyberwatch", "hibp", "wa_ag")


def mirror_catalogues(loopback, configure, live=LIVE, extra=""):
    """Returns the rows that each source offers. Every other source with an endpoint is switched off."""
    rows = invent(700, TODAY).rows
    rows["ransomlook"] = [row for row in rows["ransomlook"] if row["discovered"] >= str(START)]
    rows["wa_ag"] = [{name.lower(): value for name, value in row.items() if value} for row in rows["wa_ag"]]
    for name in LIVE:
        loopback.route(f"/{name}/", rows[name])
    for name, recent in {
        "ransomlook": "api/recent",
        "ransomware_live": "v2/recent",
        "ransomfeed": "offset/500",
    }.items():
        loopback.route(f"/{name}/{recent}", sorted(rows[name], key=lambda r: r.get("discovered") or r["date"])[-3:])

    def of_month(request):
        month = "-".join(re.findall(r"\d+", request.path))
        return [row for row in rows[request.path.split("/")[1]] if row["discovered"].startswith(month)]

    loopback.route("/ransomlook/api/posts/", of_month)
    loopback.route(
        "/ransomware_live/v2/victims/", lambda request: of_month(request._replace(path=request.path.replace("v2", "")))
    )
    tables = [f"[collect]\nstart_date = {START:%Y-%m-%d}\nattempts = 2\nbackoff_seconds = 0\n{extra}"]
    for name, source in built_in().items():
        if name in live:
            tables.append(
                f'[sources.{name}]\nenabled = true\nmirror = "{loopback.url}/{name}"\nseconds_between_requests = 0'
            )
        elif source.endpoint:
            tables.append(f"[sources.{name}]\nenabled = false")
    configure("\n".join(tables))
    return {name: rows.get(name, []) for name in live}
