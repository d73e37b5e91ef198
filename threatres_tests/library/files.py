"""Invented documents in each format."""

import io
import random
import zipfile

from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from threatres.library.model.entity_types import WORK
from threatres.library.rules.resolve import resolve_library
from threatres.library.sources.files import parse_file
from threatres.model.groups import LIBRARY
from threatres.model.ids import record_id
from threatres.model.records import Observation

_WORDS = [
    "river",
    "stone",
    "lamp",
    "harbour",
    "wind",
    "letter",
    "garden",
    "winter",
    "bell",
    "road",
    "the",
    "of",
    "and",
    "a",
    "was",
    "in",
    "under",
    "quiet",
    "grey",
    "old",
]


def prose(seed=1, lines=40):
    chance = random.Random(seed)
    return "\n".join(" ".join(chance.choices(_WORDS, k=12)) for _ in range(lines))


def pdf(text="", pages=1, password=None, **properties):
    writer = PdfWriter()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    fonts = DictionaryObject(
        {NameObject("/F1"): DictionaryObject({NameObject(key): NameObject(value) for key, value in font.items()})}
    )
    first, *_ = [writer.add_blank_page(600, 800) for _ in range(pages)]
    first[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
    content = DecodedStreamObject()
    content.set_data(
        f"BT /F1 9 Tf 11 TL 20 780 Td {''.join(f'({line}) Tj T* ' for line in text.splitlines())}ET".encode()
    )
    first.replace_contents(content)
    writer.add_metadata({f"/{name.title()}": value for name, value in properties.items()})
    if password:
        writer.encrypt(password)
    writer.write(buffer := io.BytesIO())
    return buffer.getvalue()


def epub(text, metadata=""):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "application/epub+zip", zipfile.ZIP_STORED)
        archive.writestr("META-INF/container.xml", '<container><rootfile full-path="b/p.opf"/></container>')
        archive.writestr(
            "b/p.opf",
            '<package xmlns="http://www.idpf.org/2007/opf" xmlns:opf="http://www.idpf.org/2007/opf" '
            f'xmlns:dc="http://purl.org/dc/elements/1.1/"><metadata>{metadata}</metadata>'
            '<manifest><item id="a" href="one%20a.xhtml"/></manifest><spine><itemref idref="a"/></spine></package>',
        )
        body = text.replace("\n", "</p><p>")
        archive.writestr("b/one a.xhtml", f"<html><head><title/></head><body><p>{body}</p></body></html>")
    return buffer.getvalue()


def records(content, location):
    return parse_file(content.encode() if isinstance(content, str) else content, location).records


def work(content, location="docs/a.txt"):
    """What one file states about its work."""
    return next(record.fields for record in records(content, location) if record.type == WORK)


def resolved(files):
    """Resolve files, given as location to content, without a store."""
    parsed = (record for location, content in files.items() for record in records(content, location))
    by_id = {record_id(LIBRARY, record.key): record for record in parsed}
    observations = [
        Observation(seq, id, LIBRARY, record.type, record.fields) for seq, (id, record) in enumerate(by_id.items())
    ]
    return resolve_library(observations)


def clusters(library, entity_type, field):
    """Each entity of a type, as the sorted values that its records have for one field."""
    return sorted(
        sorted({library.observations[node].fields.get(field, "") for node in members})
        for members in library.groupings[entity_type].clusters
    )
