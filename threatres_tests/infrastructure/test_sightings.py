import gzip
import io
import tarfile

import pytest

from threatres.infrastructure.sources.sightings import parse
from threatres.model.errors import BadPayload
from threatres_tests.infrastructure.files import cowrie_event

LOG = (
    cowrie_event("session.connect", protocol="ssh", dst_ip="198.51.100.3")
    + cowrie_event("login.failed", password="hunter2", message="login attempt [root/hunter2] failed")
    + cowrie_event("command.input", time="2024-03-01T11:15:00Z", input="cat hunter2")
    + cowrie_event("login.failed", password="hunter2")[:-9]
).encode()
SEEN = {"key": "192.0.2.7", "occurred": "2024-03-01T10:00:05", "layer": "ssh", "score": 85}


def fields(data):
    return [record.fields for record in parse(data).records]


def test_cowrie_gives_a_sighting_for_each_active_minute_and_no_secret():
    parsed = parse(LOG)
    assert [record.fields for record in parsed.records] == [
        SEEN | {"sensor": "pot", "score": 50},
        SEEN | {"sensor": "pot", "score": 90, "occurred": "2024-03-01T11:15:00"},
    ]
    assert [row.position for row in parsed.rejected] == [4]
    assert "hunter" not in repr(parsed)


def test_an_archive_of_rotated_logs():
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, data in {"cowrie.json.1.gz": gzip.compress(LOG), "cowrie.json": b""}.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    assert fields(packed.getvalue()) == fields(LOG)


@pytest.mark.parametrize(
    "table",
    [
        "address,time,layer,threat score\n192.0.2.7,2024-03-01T10:00:05Z,ssh,85\n",
        "Sensor export\n\nSRC_IP;Score;Timestamp;Protocol;password\n192.0.2[.]7;85,0;1709287205;SSH;hunter2\n",
        "Date\tTime\tIP\tLayer\tThreat_Score\n01.03.2024\t10:00:05\t192.0.2.7:51000\tssh\t8.5E-01\n",
        '{"ip": "192.0.2.7", "ts": "2024-03-01T12:00:05+02:00", "layer": "ssh", "score": "85%"}\n' * 2,
    ],
)
def test_tables_as_people_save_them(table):
    assert fields(table.encode())[0] == SEEN


def test_midnight_in_another_zone_is_converted_to_utc():
    assert fields(b"ip,time,score\n192.0.2.7,2024-03-01T00:00:00+02:00,9\n")[0]["occurred"] == "2024-02-29T22:00:00"


def test_bad_rows_are_quarantined_without_their_other_cells():
    rows = ["hunter2,2024-03-01,5,x", "192.0.2.7,2024,5,hunter2", "192.0.2.7,2024-03-01,high,hunter2"]
    parsed = parse("\n".join(["ip,time,score,password", *rows, "192.0.2.7,2024-03-01,,hunter2", ""]).encode())
    assert [record.fields for record in parsed.records] == [{"key": "192.0.2.7", "occurred": "2024-03-01"}]
    assert [row.position for row in parsed.rejected] == [1, 2, 3]
    assert "hunter" not in repr(parsed)


@pytest.mark.parametrize(
    ("table", "cause"),
    [("ip,time\n192.0.2.7,2024-03-01\n", "threat score"), ("ip,time,score\n192.0.2.7,01/02/2024 10:00,5\n", "ambig")],
)
def test_a_refusal_names_the_cause(table, cause):
    with pytest.raises(BadPayload, match=cause):
        parse(table.encode())
