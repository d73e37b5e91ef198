"""Replies of invented judges, and cases to put to them."""

import json

from threatres_tests.builders import claim


def completion(text):
    return {"choices": [{"message": {"role": "assistant", "content": text}}]}


def says(**by_word):
    """A judge that gives the answer for the first word that the records hold."""

    def reply(request):
        records = json.loads(request.body)["messages"][-1]["content"].lower()
        return completion(
            json.dumps({"answer": next((answer for word, answer in by_word.items() if word in records), "unsure")})
        )

    return reply


def look_alikes(name):
    """Two records that the rules leave to review: one name, with different domains."""
    label = name.lower().replace(" ", "")
    return [claim(name, domain=f"{label}.com"), claim(name, "2021-05-01", "kestrel", domain=f"{label[:6]}-group.net")]
