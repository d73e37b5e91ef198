"""Opens untrusted bytes within stated limits: gzip, tar, zip, text, JSON and XML."""

import gzip
import io
import json
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from typing import IO, Any
from xml.etree.ElementTree import Element, ParseError

from threatres.model.errors import BadPayload
from threatres.normalize.vocabulary import any_pattern

MAX_BYTES = 512 * 2**20
# Real data packs at about 10 to 1. Below the floor, any ratio is allowed.
MAX_EXPANSION, EXPANSION_FLOOR = 100, 32 * 2**20
MAX_MEMBERS = 100_000
MAX_VALUES = 50_000_000
MAX_XML_ELEMENTS, MAX_XML_DEPTH = 2_000_000, 100

_GZIP, _ZIP = b"\x1f\x8b", (b"PK\x03\x04", b"PK\x05\x06")
_TAR_MAGIC, _TAR_MAGIC_OFFSET = b"ustar", 257
_MEGABYTE = 2**20
_ASCII = bytes(range(128))
_WORD = re.compile(r"[A-Za-z\x80-\x9f\xa1-\uffff]{1,40}")
# UTF-8 with a stray byte is read as Windows-1252 too. The normaliser repairs that.
_UTF8_PAIR = re.compile("[ÃÂÅÄâ][\x80-\xbf\u0152-\u2122]")
_MISREAD_SEARCH_LENGTH, _MISREAD_SHARE = 2_000_000, 0.1
_DAMAGE = (OSError, EOFError, ValueError, RuntimeError, zlib.error, zipfile.BadZipFile, tarfile.TarError)


def unpack(data: bytes, limit: int = MAX_BYTES) -> bytes:
    """The bytes themselves, or what they hold when they are gzipped."""
    if len(data) > limit:
        raise BadPayload(f"larger than the limit of {limit // _MEGABYTE} MB")
    if not data.startswith(_GZIP):
        return data
    try:
        _check_unpacked_size([gzip.open(io.BytesIO(data))], len(data), limit)  # type: ignore[list-item]  # noqa: SIM115
        return gzip.open(io.BytesIO(data)).read()
    except _DAMAGE as error:
        raise BadPayload(f"damaged or truncated gzip data: {error}") from None


def is_archive(data: bytes) -> bool:
    """Whether unpacked bytes are a zip or a tar. Workbooks and EPUBs are zips too."""
    return data.startswith(_ZIP) or data.startswith(_TAR_MAGIC, _TAR_MAGIC_OFFSET)


def archive_members(
    data: bytes, wanted: Callable[[str], bool] = lambda _: True, limit: int = MAX_BYTES
) -> dict[str, bytes] | None:
    """The regular files of a zip, tar or tar.gz, by path; None when the bytes are no archive.

    Nothing is written to disk, links are left out, and `limit` holds for the members together.
    """
    data = unpack(data, limit)
    if not is_archive(data):
        return None
    try:
        return (_zip_members if data.startswith(_ZIP) else _tar_members)(data, wanted, limit)
    except _DAMAGE as error:
        raise BadPayload(f"a damaged, truncated or encrypted archive: {error}") from None


def _zip_members(data: bytes, wanted: Callable[[str], bool], limit: int) -> dict[str, bytes]:
    _check_member_count(data.count(b"PK\x01\x02"))
    archive = zipfile.ZipFile(io.BytesIO(data))
    members = [member for member in archive.infolist() if _is_content(member.filename) and wanted(member.filename)]
    # zipfile inflates other methods in one step, however large the result.
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise BadPayload("a zip with a compression method other than deflate")

    def whole_streams() -> Iterator[IO[bytes]]:
        # The size that a member declares can be false.
        for member in map(copy, members):
            member.file_size = limit + 1
            yield archive.open(member)

    _check_unpacked_size(whole_streams(), len(data), limit)
    return {member.filename: archive.read(member) for member in members}


def _tar_members(data: bytes, wanted: Callable[[str], bool], _limit: int) -> dict[str, bytes]:
    """Without sparse files and links, the members are no larger than the tar."""
    found = {}
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
        for count, member in enumerate(archive):
            _check_member_count(count)
            if member.isreg() and not member.issparse() and _is_content(member.name) and wanted(member.name):
                found[member.name] = data[member.offset_data : member.offset_data + member.size]
        if archive.offset + tarfile.BLOCKSIZE > len(data):
            raise tarfile.ReadError("its end marker is missing")
    return found


def _is_content(path: str) -> bool:
    """False for a folder, and for the resource fork that macOS packs beside each file."""
    return not path.endswith("/") and not path.rpartition("/")[2].startswith(("._", ".DS_Store"))


def _check_member_count(count: int) -> None:
    if count > MAX_MEMBERS:
        raise BadPayload(f"an archive with more than the limit of {MAX_MEMBERS:,} members")


def _check_unpacked_size(streams: Iterable[IO[bytes]], packed: int, limit: int) -> None:
    """Unpack and discard, so that a decompression bomb is refused before it takes any memory."""
    allowed, total = min(limit, max(EXPANSION_FLOOR, packed * MAX_EXPANSION)), 0
    for stream in streams:
        while chunk := stream.read(_MEGABYTE):
            total += len(chunk)
            if total > allowed:
                what = f"{limit // _MEGABYTE} MB" if allowed == limit else f"{MAX_EXPANSION} times its size"
                raise BadPayload(f"it unpacks to more than the limit of {what}")


def decode(data: bytes) -> str:
    """UTF-8, UTF-16 with its byte-order mark, or Windows-1252."""
    from ftfy import guess_bytes

    try:
        return guess_bytes(data)[0].removeprefix("\ufeff")
    except UnicodeError as error:
        raise BadPayload(f"damaged or truncated text: {error}") from None


def refuse_misread(data: bytes, text: str) -> None:
    """Refuse text that `decode` read as Windows-1252 and that is not. A guess at its encoding would often be wrong."""
    # Only an encoding of single bytes gives as many characters as there are bytes outside ASCII.
    if data.isascii() or len(text) - len(text.encode("ascii", "ignore")) != len(data.translate(None, _ASCII)):
        return
    accented = [word for word in _WORD.findall(text[:_MISREAD_SEARCH_LENGTH]) if not word.isascii()]
    is_misread = re.compile(any_pattern("misread_patterns")).search
    misread = [word for word in accented if is_misread(word) and not _UTF8_PAIR.search(word)]
    if len(misread) > len(accented) * _MISREAD_SHARE:
        raise BadPayload(
            f"its encoding is neither UTF-8 nor Windows-1252, in which a word reads as {misread[0]!r}. "
            "It may be Windows-1250 or Mac Roman; save it as CSV UTF-8, or as xlsx"
        )


def read_json(text: str) -> Any:
    if len(text) > MAX_VALUES and sum(map(text.count, ",[{")) > MAX_VALUES:
        raise BadPayload(f"JSON with more than the limit of {MAX_VALUES:,} values")
    try:
        return json.loads(text)
    except RecursionError:
        raise BadPayload("JSON nested deeper than the limit of about 1,000 levels") from None
    except ValueError as error:
        raise BadPayload(f"damaged or truncated JSON: {error}") from None


def read_xml(text: str) -> Element:
    """The root element. Entity declarations, which can expand without bound or name local files, are refused."""
    from defusedxml import DefusedXmlException, ElementTree

    if text.count("<") - text.count("</") > MAX_XML_ELEMENTS:
        raise BadPayload(f"XML with more than the limit of {MAX_XML_ELEMENTS:,} elements")
    depth, element = 0, Element("")
    try:
        for event, element in ElementTree.iterparse(io.StringIO(text.lstrip()), ("start", "end")):  # noqa: B007
            depth += 1 if event == "start" else -1
            if depth > MAX_XML_DEPTH:
                raise BadPayload(f"XML nested deeper than the limit of {MAX_XML_DEPTH} levels")
    except DefusedXmlException:
        raise BadPayload("XML that declares entities, which are never expanded") from None
    except ParseError as error:
        raise BadPayload(f"damaged or truncated XML: {error}") from None
    return element
