import json
from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone
from standardwebhooks import Webhook

from locator.alarms import arming
from locator.alarms.control import controlling
from locator.alarms.incidents import handle
from locator.alarms.ledger import Finding
from locator.models.notifications import Delivery
from locator.notifications import attempts, services, webhook
from locator.notifications.failures import Failure
from sites.services import update_site
from tests.support.receivers import MailServer, Receiver
from tests.support.waiting import wait_until


def intrusion(site, **fields):
    with controlling(site) as control:
        return control.ledger.report(Finding("person", control.now, **fields))


def settled(channel, state):
    return wait_until(channel.deliveries.filter(state=state).first, what=f"a {state} delivery")


def test_a_webhook_is_signed_and_labelled(site, receiver, add_channel, start_courier):
    channel = add_channel(receiver.url)
    incident = intrusion(site, simulated=True, zones=["Safe"])
    start_courier()
    assert settled(channel, "delivered").outcome == "HTTP 204"
    [(headers, body)] = receiver.requests
    event = Webhook(channel.secret).verify(body, headers)
    assert (event["type"], event["data"]["id"]) == ("incident.opened", incident.pk)
    assert event["data"]["simulated"]
    assert event["data"]["title"] == "[Simulated] Intrusion at Yard"


def test_a_channel_gets_only_its_topics(site, add_channel):
    url = "http://127.0.0.1:9/"
    plain, full = add_channel(url), add_channel(url, topics=["intrusion", "updates"])
    others = add_channel(url, topics=["fault", "updates"]), add_channel(url, enabled=False)
    arming.arm(site, actor="ann")
    handle(intrusion(site), "false", actor="bob")

    def events(channel):
        return [delivery.event for delivery in channel.deliveries.reverse()]

    assert events(plain) == ["site.armed", "incident.opened"]
    assert events(full) == ["incident.opened", "incident.false_alarm"]
    assert not any(map(events, others))


def test_nothing_is_queued_for_what_is_rolled_back(site, add_channel):
    add_channel("http://127.0.0.1:9/")
    with transaction.atomic():
        intrusion(site)
        assert Delivery.objects.count() == 1
        transaction.set_rollback(True)
    assert Delivery.objects.count() == 0


def test_failures_are_retried_under_the_same_id(site, receiver, add_channel, start_courier):
    channel = add_channel(receiver.url)
    receiver.stop()
    intrusion(site)
    start_courier()
    wait_until(channel.deliveries.filter(outcome="The connection was refused").exists)
    receiver.status = 500
    receiver.start()
    wait_until(lambda: site.channels.get().problem == "HTTP 500")
    receiver.status = 200
    assert settled(channel, "delivered").attempts >= 3
    assert len({headers["webhook-id"] for headers, _ in receiver.requests}) == 1
    assert site.channels.get().problem == ""


def test_retries_start_soon_and_last_about_a_day():
    waits = [attempts.wait_after(count) for count in range(1, attempts.MAX_ATTEMPTS)]
    assert waits[0] < 3
    assert 20 < sum(waits) / 3600 < 28


def test_retry_after_is_honoured_and_gone_is_final(site, receiver, add_channel, start_courier):
    channel = add_channel(receiver.url)
    receiver.status, receiver.headers = 429, {"Retry-After": "900"}
    intrusion(site)
    start_courier()
    delivery = wait_until(channel.deliveries.filter(attempts=1).first)
    assert delivery.due > timezone.now() + timedelta(seconds=600)
    receiver.status = 410
    services.retry(delivery, actor="ann")
    assert settled(channel, "failed").outcome == "HTTP 410"
    assert not site.channels.get().enabled


def test_switching_off_during_an_attempt_leaves_nothing_waiting(site, add_channel):
    def switch_off_and_fail(channel, delivery):
        services.update_channel(channel, actor="ann", enabled=False)
        raise Failure("HTTP 500")

    channel = add_channel("https://example.org/")
    intrusion(site)
    attempts.attempt(channel.deliveries.get(), switch_off_and_fail)
    assert channel.deliveries.get().state == "failed"


def test_slow_receivers_hold_nobody_up(site, receiver, add_channel, start_courier, monkeypatch):
    monkeypatch.setattr(webhook, "TIMEOUT", 600)
    with Receiver() as slow:
        slow.answering.clear()
        for _ in range(12):
            add_channel(slow.url)
        quick = add_channel(receiver.url)
        intrusion(site)
        start_courier()
        settled(quick, "delivered")
        assert Delivery.objects.filter(state="pending", attempts=0).count() == 12


def test_an_answer_that_drips_for_ever_is_cut(receiver, add_channel, start_courier, monkeypatch):
    monkeypatch.setattr(webhook, "TIMEOUT", 1)
    receiver.answering.clear()
    channel = add_channel(receiver.url)
    services.send_test(channel, actor="ann")
    start_courier()
    assert settled(channel, "failed").outcome.startswith("No answer")


def test_several_workers_send_each_event_once_and_in_order(
    site, receiver, add_channel, start_courier
):
    add_channel(receiver.url)
    for _ in range(3):
        start_courier()
    for _ in range(8):
        arming.arm(site, actor="ann")
        arming.disarm(site, actor="ann")
    wait_until(lambda: not Delivery.objects.filter(state="pending").exists())
    assert [event["type"] for event in receiver.events] == ["site.armed", "site.disarmed"] * 8


def test_mail_keeps_text_as_text(site, add_channel, start_courier):
    update_site(site, actor="ann", name="Yard\r\nBcc: eve@example.org")
    with MailServer() as server:
        channel = add_channel(server.url, "apprise")
        intrusion(site, zones=["<b>Safe</b>"], simulated=True, late=True)
        start_courier()
        settled(channel, "delivered")
    [mail] = server.mails
    assert mail["Subject"] == "[Simulated] Intrusion at Yard Bcc: eve@example.org"
    assert mail["Bcc"] is None
    body = mail.get_body(("html", "plain"))
    assert ("<b>" in body.get_content()) == (body.get_content_type() == "text/plain")
    assert "late" in body.get_content()


def test_chat_calls_nobody_and_logs_no_secret(site, receiver, add_channel, start_courier, caplog):
    url = f"json://user:hunter2@127.0.0.1:{receiver.port}/hunter2?optional=yes"
    channel = add_channel(url, "apprise")
    receiver.status = 401
    intrusion(site, zones=["@everyone", "<@&123>", "<!channel>", "[Open](https://example.org)"])
    start_courier()
    wait_until(channel.deliveries.filter(outcome="HTTP 401").exists)
    receiver.status = 200
    settled(channel, "delivered")
    message = json.loads(receiver.requests[-1][1])["message"]
    assert "@everyone, <@&123>, <!channel>, [Open](" in message.replace("\N{ZERO WIDTH SPACE}", "")
    assert [markup for markup in ("@everyone", "<@&", "<!c", "](") if markup in message] == []
    assert "hunter2" not in caplog.text


@pytest.mark.parametrize("by", ["rest", "page"])
def test_secrets_are_shown_once(site, api, signed_in, by):
    fields = {"name": "Guard", "url": "https://ann:hunter2@example.org/hunter2?key=hunter2"}
    admin, browser, url = api("admin"), signed_in("admin"), "/api/v1/sites/yard/channels/"
    if by == "rest":
        answer = admin.post(url, fields | {"kind": "webhook"})
    else:
        answer = browser.post("/sites/yard/notifications/new/", fields | {"enabled": "on"})
    channel = site.channels.get()
    assert channel.secret in answer.text
    page = f"/sites/yard/notifications/{channel.pk}/"
    assert browser.post(f"{page}test/").status_code == 302
    browser.post(page, {"name": "Renamed", "url": "", "enabled": "on"})
    assert (site.channels.get().name, site.channels.get().url) == ("Renamed", fields["url"])
    later = [
        *(
            admin.get(path)
            for path in (url, f"{url}{channel.pk}/", url.replace("channels", "deliveries"))
        ),
        admin.patch(f"{url}{channel.pk}/", {"topics": ["fault"]}),
        *(browser.get(path) for path in ("/sites/yard/notifications/", page, f"{page}delete/")),
        browser.get("/sites/yard/audit/"),
    ]
    for response in later:
        assert response.status_code == 200
        assert "hunter2" not in response.text
        assert channel.secret not in response.text
    assert admin.post(f"{url}{channel.pk}/rotate/").json()["secret"] != channel.secret
    assert api("operator").get(url).status_code == 403
    assert signed_in("operator").get("/sites/yard/notifications/").status_code == 403
