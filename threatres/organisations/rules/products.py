"""Tells which maker a product's name stands for."""

import re
from collections.abc import Iterable, Iterator

from threatres.normalize.names import is_generic, name_key, split_words
from threatres.organisations.model.listings import Product

# A word with a capital inside, such as `MOVEit`, is a coined name. `Transfer`, `Exchange` and `FTA` are not.
_COINED = re.compile(r"(?=.{5})(?=.*[a-z])[A-Za-z]\w*[A-Z]\w*")
_BRACKETS = re.compile(r" ?\([^)]*\)")
_SEVERAL_PRODUCTS = "Multiple "


class ProductMakers:
    """Finds a product by a name that can mean nothing else: a coined word, or its name after that of its maker."""

    def __init__(self, products: Iterable[Product]) -> None:
        makers: dict[str, dict[str, Product]] = {}
        self._makers: dict[str, str] = {}
        for product in sorted(set(products), key=lambda product: (len(product.name), product)):
            self._makers.setdefault(name_key(product.maker), product.maker)
            for name in _names(product):
                makers.setdefault(name_key(name), {}).setdefault(name_key(product.maker), product)
        # A product that changed hands is listed under both makers, and then neither is given.
        self._by_key = {key: found.popitem()[1] for key, found in makers.items() if len(found) == 1}

    def product_named(self, name: str) -> Product | None:
        """`MOVEit`, `MOVEit Transfer` and `Progress MOVEit` all give `MOVEit Transfer`, made by `Progress`."""
        return self._by_key.get(name_key(name))

    def maker_named(self, name: str) -> str | None:
        """The name as the list spells it, if it is that of a maker."""
        return self._makers.get(name_key(name))


def _names(product: Product) -> Iterator[str]:
    name = _BRACKETS.sub("", product.name)
    if name.startswith(_SEVERAL_PRODUCTS):
        return
    first_word = name.partition(" ")[0]
    yield f"{product.maker} {name}"
    if _COINED.fullmatch(first_word) and not is_generic(split_words(first_word)):
        yield from (name, first_word, f"{product.maker} {first_word}")
