"""Every URL, by every method, as every kind of caller."""

import logging
from contextlib import contextmanager

import pytest
from django.db import transaction
from django.test import Client
from django.urls import reverse

from dflweb.routing import SOCKETS as SOCKET_ROUTES
from sites.accounts.services import create_token
from sites.models import User
from tests.access.roles import NEEDS, SOCKETS
from tests.support.furnished import furnished_site
from tests.support.sites import member
from tests.support.urls import URLS, url_of

pytestmark = pytest.mark.django_db
BACKEND = "django.contrib.auth.backends.ModelBackend"
ALLOWED = {
    "user": {"outsider", "viewer", "operator", "admin", "owner"},
    "creator": {"outsider", "admin", "owner"},  # The outsider is an admin of another site.
    "viewer": {"viewer", "operator", "admin", "owner"},
    "operator": {"operator", "admin", "owner"},
    "admin": {"admin", "owner"},
    "owner": {"owner"},
    "monitor": {"owner"},
    "gateway": {"gateway"},
}


@contextmanager
def rolled_back():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


class World:
    def __init__(self):
        site, radios, self.ids = furnished_site("yard")
        other, *_ = furnished_site("other")
        self.users = {role: member(site, role) for role in ("viewer", "operator", "admin")}
        self.users["outsider"] = member(other, "admin")
        self.users["owner"] = User.objects.create_superuser("root")
        self.tokens = {who: create_token(user, "t", actor="") for who, user in self.users.items()}
        self.secrets = {who: token for who, (_, token) in self.tokens.items()}
        self.secrets["gateway"] = radios.token

    def client(self, who, by_token):
        if who in self.secrets and (by_token or who == "gateway"):
            return Client(headers={"Authorization": f"Bearer {self.secrets[who]}"})
        client = Client()
        if who in self.users:
            client.force_login(self.users[who], BACKEND)
        return client

    def url(self, name, who, site="yard"):
        own_token = self.tokens.get(who, self.tokens["owner"])[0].pk
        return url_of(name, site, self.ids | {"token": own_token, "user": self.users["viewer"].pk})

    def ask(self, name, method, who, site="yard"):
        with rolled_back():
            client = self.client(who, by_token=name.startswith("api:") or name == "metrics")
            url = self.url(name, who, site)
            if (name, method) == ("arming", "POST"):  # Without an action it saves the settings.
                return client.post(url, {"action": "disarm"})
            return client.generic(method, url)


@pytest.fixture(scope="module")
def world(django_db_setup, django_db_blocker):
    logging.disable(logging.WARNING)
    with django_db_blocker.unblock(), rolled_back():
        yield World()
    logging.disable(logging.NOTSET)


def methods(name):
    view = URLS[name][1]
    if not hasattr(view, "cls"):
        return ["GET", "POST"]
    offered = getattr(view, "actions", None) or dir(view.cls)
    return [m.upper() for m in ("get", "post", "put", "patch", "delete") if m in offered]


def outcome(response):
    if response.status_code == 302 and response.url.startswith(reverse("login") + "?next="):
        return 401
    status = response.status_code
    return status if status in (401, 403, 404, 405) or status >= 500 else "allowed"


def expected(name, need, who):
    if need == "anybody" or who in ALLOWED[need]:
        return "allowed"
    if need == "gateway" or who in ("anonymous", "gateway"):
        return 401
    return 404 if who == "outsider" and "site" in URLS[name][0] else 403


def test_every_url_and_socket_has_its_rule():
    assert set(URLS) == set(NEEDS)
    assert {str(route.pattern) for route in SOCKET_ROUTES} == SOCKETS


@pytest.mark.parametrize("name", URLS)
def test_each_caller_gets_the_right_answer(world, name):
    callers = ("anonymous", "gateway", "outsider", "viewer", "operator", "admin", "owner")
    answered = False
    for method in methods(name):
        need = NEEDS[name]["read" if method == "GET" else "write"]
        got = {who: outcome(world.ask(name, method, who)) for who in callers}
        if 405 in got.values():  # A page that does not take this method does nothing for anybody.
            assert "allowed" not in got.values()
            continue
        answered = True
        assert got == {who: expected(name, need, who) for who in callers}, method
    assert answered


@pytest.mark.parametrize("name", [n for n, (keys, _) in URLS.items() if {"site", "pk"} <= {*keys}])
def test_an_object_cannot_be_reached_through_another_site(world, name):
    statuses = {world.ask(name, m, "outsider", site="other").status_code for m in methods(name)}
    assert statuses - {405} == {404}


@pytest.mark.parametrize("name", [n for n, need in NEEDS.items() if need["read"] == "user"])
def test_lists_over_all_sites_show_an_outsider_nothing_of_this_one(world, name):
    response = world.ask(name, "GET", "outsider")
    assert response.status_code in (200, 405)
    assert "yard" not in response.text.lower()
