"""Calls every route that the features list, so that a test of all of them also covers those added later."""

import gzip
import io
import re
import zipfile
from enum import Enum
from itertools import islice, product
from typing import NamedTuple, get_args
from urllib.parse import quote, urlsplit

from pydantic import BaseModel
from selectolax.lexbor import LexborHTMLParser

from threatres.features import FEATURES, import_all
from threatres.web.app import API

_MOST_CALLS_OF_A_ROUTE = 40


class Call(NamedTuple):
    method: str
    url: str
    # Pairs of a field and its value.
    body: tuple = ()


def readable(data):
    """Text, from bytes that may be packed."""
    if data.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        return "".join(name + readable(archive.read(name)) for name in archive.namelist())
    return (gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data).decode(errors="replace")


def all_routes():
    for kind, prefix in (("pages", ""), ("api", API)):
        for module in import_all(getattr(feature, kind) for feature in FEATURES):
            for route in module.router.routes:
                yield from ((method, prefix + route.path, route) for method in route.methods)


def _choices(annotation):
    """The values of an enum or a literal, however it is wrapped."""
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        return [member.value for member in annotation]
    parts = get_args(annotation)
    return [value for part in parts for value in ([part] if isinstance(part, str) else _choices(part))]


def _fields(dependant, kind):
    """A route's parameters of one kind, by name, with those of its dependencies and of its models."""
    found = {}
    for parameter in getattr(dependant, kind):
        annotation = parameter.field_info.annotation
        is_model = isinstance(annotation, type) and issubclass(annotation, BaseModel)
        found |= annotation.model_fields if is_model else {parameter.alias: parameter.field_info}
    for dependency in dependant.dependencies:
        found |= _fields(dependency, kind)
    return found


class Visitor:
    def __init__(self, client, values, sheet):
        """`values` gives what to try for each parameter, by its name. `sheet` is uploaded wherever a file is taken."""
        self.client, self.values, self.sheet = client, values, sheet

    def calls(self, method, path, route):
        """Calls that fill each required parameter in several ways, and then each optional one that has values."""
        in_path, query = re.findall(r"\{(\w+)", path), _fields(route.dependant, "query_params")
        body = _fields(route.dependant, "body_params")
        options = {name: self._options(name, field) for name, field in (query | body).items()}
        required = {name: self.values.get(name) or self.values["id"] for name in in_path}
        required |= {name: options[name] or ["1"] for name, field in (query | body).items() if field.is_required()}
        filled = [dict(zip(required, chosen, strict=True)) for chosen in self._combinations(required)]
        optional = (name for name in query if name not in required and (name == "format" or name in self.values))
        filled += [filled[0] | {name: option} for name in optional for option in options[name]]
        for given in filled:
            url = re.sub(r"\{(\w+).*?\}", lambda found, given=given: quote(given[found[1]]), path)
            asked = "&".join(f"{name}={quote(given[name])}" for name in query if name in given)
            yield Call(
                method, f"{url}?{asked}" if asked else url, tuple((name, given[name]) for name in body if name in given)
            )

    def _options(self, name, field):
        return _choices(field.annotation) or self.values.get(name, [])

    @staticmethod
    def _combinations(required):
        return islice(product(*required.values()), _MOST_CALLS_OF_A_ROUTE)

    def send(self, call):
        fields = dict(call.body)
        files = {"file": ("list.csv", self.sheet)} if fields.pop("file", None) else None
        if call.method == "GET":
            return self.client.get(call.url)
        if not call.url.startswith(API):
            return self.client.submit(call.url, files, **fields)
        return self.client.request(call.method, call.url, **({"files": files} if files else {"json": fields}))


def links_in(response):
    """The links of a page that lead to this site."""
    if "html" not in response.headers.get("content-type", ""):
        return []
    links = (node.attributes["href"] or "" for node in LexborHTMLParser(response.text).css("main a[href]"))
    return [link for link in links if link.startswith("/") and not urlsplit(link).netloc]
