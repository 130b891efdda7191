"""Connections here go only to the test's own loopback servers; the rest is pure functions."""

from ipaddress import ip_address

import httpx
import pytest
from django.core.exceptions import ValidationError

from locator.notifications import chat, services
from locator.notifications.guard import guarded, is_allowed, is_public
from tests.support.mosquitto import Mosquitto
from tests.support.receivers import MailServer, Receiver
from tests.support.waiting import wait_until

PRIVATE = """0.0.0.0 127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1
224.0.0.1 255.255.255.255 168.63.129.16 :: ::1 fe80::1 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1
::10.0.0.1 64:ff9b::a00:1 2002:a00:1:: 2001::1"""
PUBLIC = "93.184.216.34 2606:2800:220:1::1 ::ffff:93.184.216.34 64:ff9b::5db8:d822"


def test_the_classifier():
    assert [text for text in PRIVATE.split() if is_public(ip_address(text))] == []
    assert all(is_public(ip_address(text)) for text in PUBLIC.split())


def test_the_operator_lists_names_and_ranges():
    lan, public, listed = (
        ip_address("10.0.0.5"),
        ip_address("93.184.216.34"),
        ["Hub.lan", " 10.1.0.0/16"],
    )
    assert is_allowed(lan, "hub.lan.", listed, own=[])
    assert is_allowed(ip_address("::ffff:10.1.2.3"), "", listed, own=[])
    assert not is_allowed(lan, "hub.lan.example.org", listed, own=[])
    assert not is_allowed(lan, "", ["", *listed], own=[])
    assert is_allowed(public, "", [], own=[])
    assert not is_allowed(public, "", [], own=[public])


def refused(channel, start_courier):
    services.send_test(channel, actor="ann")
    start_courier()
    outcome = wait_until(channel.deliveries.exclude(state="pending").first).outcome
    return "DFLWEB_ALLOW_PRIVATE_DESTINATIONS" in outcome


@pytest.mark.parametrize(
    ("kind", "url"),
    [
        ("webhook", "http://localhost:{}/"),
        ("webhook", "https://127.0.0.1:{}/"),
        ("apprise", "json://localhost:{}/"),
        ("apprise", "gotify://127.0.0.1:{}/token"),
        ("apprise", "ntfy://127.0.0.1:{}/topic?mode=private"),
    ],
)
def test_the_check_is_made_on_connecting(receiver, add_channel, start_courier, settings, kind, url):
    channel = add_channel(url.format(receiver.port), kind)
    settings.ALLOW_PRIVATE_DESTINATIONS = []
    assert refused(channel, start_courier)
    assert receiver.requests == []
    with pytest.raises(ValidationError, match="private network"):
        add_channel(url.format(receiver.port), kind)


def test_mail_is_checked(add_channel, start_courier, settings):
    with MailServer() as server:
        channel = add_channel(server.url, "apprise")
        settings.ALLOW_PRIVATE_DESTINATIONS = []
        assert refused(channel, start_courier)
    assert server.mails == []


def test_mqtt_is_checked(add_channel, start_courier, settings, tmp_path):
    with Mosquitto(tmp_path) as broker:
        listener, channel = broker.listen(), add_channel(broker.url, "mqtt")
        settings.ALLOW_PRIVATE_DESTINATIONS = []
        assert refused(channel, start_courier)
    assert listener.messages == []


def test_a_listed_name_does_not_open_the_way_for_a_redirect(receiver, settings):
    settings.ALLOW_PRIVATE_DESTINATIONS = ["localhost"]
    with Receiver() as inner, httpx.Client(trust_env=False, follow_redirects=True) as client:
        receiver.status, receiver.headers = 307, {"Location": inner.url}
        with guarded(60), pytest.raises(httpx.ConnectError, match="private network"):
            client.post(f"http://localhost:{receiver.port}/", content=b"{}")
        assert (len(receiver.requests), inner.requests) == (1, [])
        assert client.post(inner.url, content=b"{}").status_code == 204  # Only channels are bound.


@pytest.mark.parametrize(
    "url",
    [
        "dbus://",
        "syslog://",
        "windows://",
        "file:///tmp/notes",
        "nonsense",
        "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ?template=notes.json",
        "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ?TEMPLATE=notes.json",
        "mailtos://ann:secret@example.org?pgppub=key.asc",
    ],
)
def test_apprise_offers_no_local_service_or_file(url):
    with pytest.raises(ValidationError):
        chat.check(url)


def test_every_offered_scheme_exists_and_pasted_addresses_work():
    from apprise.plugins import N_MGR

    assert [scheme for scheme in chat.SCHEMES if scheme not in N_MGR] == []
    assert chat.check(f"https://discord.com/api/webhooks/4174216298/{'a' * 64}") == "Discord"


@pytest.mark.parametrize(
    "fields",
    [
        {"kind": "webhook", "url": "ftp://example.org/"},
        {"kind": "webhook", "url": "https://example.org:99999/"},
        {"kind": "webhook", "url": "https://[/"},
        {"kind": "mqtt", "url": "example.org"},
        {"kind": "mqtt", "url": "mqtt://example.org/a/topic"},
        {"kind": "mqtt", "url": "mqtt://example.org", "base_topic": "a/#"},
    ],
)
def test_bad_addresses_are_refused_by_field(site, api, fields):
    answer = api("admin").post("/api/v1/sites/yard/channels/", {"name": "Bad", **fields})
    assert (answer.status_code, list(answer.json()["fields"])) == (400, [list(fields)[-1]])
    assert not site.channels.exists()


@pytest.mark.parametrize("password", ["123#abc", "pass/word", "why?", "a@b/c"])
def test_a_password_that_cuts_the_address_short_is_explained(site, api, password):
    fields = {"name": "Broker", "kind": "mqtt", "url": f"mqtt://ann:{password}@example.org"}
    answer = api("admin").post("/api/v1/sites/yard/channels/", fields)
    assert (answer.status_code, "%23" in answer.json()["detail"]) == (400, True)
    assert password not in answer.text
