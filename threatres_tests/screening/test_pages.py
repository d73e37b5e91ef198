import csv
import io

from threatres_tests.web.client import text_of

SHEET = {
    "file": ("suppliers.csv", "Supplier;Website\nNorvale Freight;norvalefreight.com\n=Zephyr Kilns;\nQuillon Dental;\n")
}


def test_a_sheet_is_screened_shown_and_downloaded(client, incidents):
    result = client.submit("/screen", SHEET, as_of="", since="", name_column="")
    assert all(words in text_of(result) for words in ("3 rows screened", "2 hit", "1 clear", "Norvale Freight"))
    assert "Zephyr" in text_of(client.get(result.url, params={"status": "clear"}))
    rows = list(
        csv.DictReader(
            io.StringIO(client.get(result.url, params={"format": "csv"}).content.decode("utf-8-sig")), delimiter=";"
        )
    )
    assert [row["status"] for row in rows] == ["hit", "clear", "hit"]
    assert not rows[1]["Supplier"].startswith("=")
    client.become()
    assert client.get(result.url).status_code == 404
    assert client.post("/api/v1/screen", files=SHEET).json()["summary"]["hit"] == 2
    assert client.post("/api/v1/screen?format=xlsx", files=SHEET).content.startswith(b"PK")
    assert client.submit("/screen", {"file": ("empty.csv", "")}).status_code == 400
    unclear = client.submit("/screen", {"file": ("two.csv", "Wer,Wo\nfoo,bar\nx,y\n")}).text
    assert "“Name column”" in unclear and 'type="file"' in unclear and "--name-column" not in unclear
