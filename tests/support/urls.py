"""Every URL of the product, by name: the names of its parameters, and its view."""

import re

from django.urls import get_resolver, reverse


def walk(patterns, route="", namespace=""):
    for entry in patterns:
        whole = route + str(entry.pattern)
        if hasattr(entry, "url_patterns"):
            inner = f"{entry.namespace}:" if entry.namespace else namespace
            yield from walk(entry.url_patterns, whole, inner)
        else:
            yield (
                f"{namespace}{entry.name}",
                (re.findall(r"<(?:\w+:)?(\w+)>", whole), entry.callback),
            )


URLS = dict(walk(get_resolver().url_patterns))


def url_of(name, site, ids):
    """``ids`` has an object's id for each kind, which is a part of the URL's name."""
    values = {"site": site, "version": 1, "token": "x", "uidb64": "x"}
    if "pk" in URLS[name][0]:
        values["pk"] = next((pk for kind, pk in ids.items() if kind in name), 0)
    return reverse(name, kwargs={key: values[key] for key in URLS[name][0]})
