"""Lets test_unified.py pass a user to the review functions. Delete this once it reads through a reader's connection."""

import pytest

from threatres.model.access import User
from threatres.review.service import decide
from threatres.review.store import review_queue
from threatres.store.clearance import reading_as


def _taking_a_user(function):
    def call(db, *arguments, user=None, **options):
        user = next((argument for argument in arguments if isinstance(argument, User)), user)
        if not user:
            return function(db, *arguments, **options)
        with reading_as(db, user):
            return function(db, *(argument for argument in arguments if argument is not user), **options)

    return call


@pytest.fixture(autouse=True)
def review_takes_a_user(monkeypatch):
    for module, names in ((review_queue, ("queue", "open_counts", "history")), (decide, ("merge", "undo"))):
        for name in names:
            monkeypatch.setattr(module, name, _taking_a_user(getattr(module, name)))
