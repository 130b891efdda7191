import re

import pytest
from django.core import mail
from django.core.management import CommandError, call_command
from django.test import Client

from sites.accounts.welcome import start_up_link
from sites.models import ApiToken, Site, User
from tests.support.sites import api_as, make_site, member

NEW = {"password": "plum-kettle-9", "again": "plum-kettle-9"}


def slugs(client):
    return [site["slug"] for site in client.get("/api/v1/sites/").json()["results"]]


def test_the_first_link_works_once_and_leads_to_a_real_account(db, client):
    link = start_up_link(None)
    assert client.get(link).url == "/account/password/"
    assert Client().get(link).status_code == 410
    weak = client.post("/account/password/", {"username": "ann", "password": "1", "again": "1"})
    assert "too short" in weak.text and 'value="ann"' in weak.text
    client.post("/account/password/", {"username": "ann", **NEW})
    assert User.objects.get().is_superuser
    assert start_up_link(None) is None
    signed_in = Client().post("/sign-in/", {"username": "ann", "password": NEW["password"]})
    assert signed_in.status_code == 302


def test_once_accounts_exist_the_demo_link_opens_the_demo_alone(db, client):
    demo, real = make_site("demo", calibrated=False), make_site("bank", calibrated=False)
    earlier = start_up_link(demo)
    member(real, "admin")
    assert client.get(start_up_link(demo)).url == "/sites/demo/"
    assert slugs(client) == ["demo"]
    assert Client().get(earlier).status_code == 410
    for url in ("/api/v1/tokens/", "/api/v1/sites/", "/account/password/"):
        assert client.post(url, {"name": "x"}, "application/json").status_code == 403


def test_tokens_are_stored_hashed_and_rotation_ends_the_old_one(site, capsys):
    call_command("create_token", "ann", "--site", "yard", "--role", "operator")
    token = capsys.readouterr().out.strip()
    assert token[12:] not in str(ApiToken.objects.values().get())
    old = Client(headers={"Authorization": f"Bearer {token}"})
    assert old.get("/api/v1/sites/yard/").json()["role"] == "operator"
    new = old.post(f"/api/v1/tokens/{ApiToken.objects.get().pk}/rotate/").json()["token"]
    assert old.get("/api/v1/sites/").status_code == 401
    assert slugs(Client(headers={"Authorization": f"Bearer {new}"})) == ["yard"]


def test_a_refused_command_leaves_nothing_behind(db):
    with pytest.raises(CommandError, match="no site 'nowhere'"):
        call_command("create_token", "ann", "--site", "nowhere")
    assert not User.objects.exists()


def test_an_invitation_makes_an_account_once(api, client):
    link = api().post("/api/v1/sites/yard/invitations/", {"role": "operator"}).json()["link"]
    assert "Yard" in client.get(link).text
    assert client.post(link, {"username": "bo", **NEW}).url == "/sites/yard/"
    assert client.get("/api/v1/sites/yard/").json()["role"] == "operator"
    assert Client().post(link, {"username": "cy", **NEW}).status_code == 410


def test_an_invitation_dies_with_its_makers_role(site, api, client):
    link = api().post("/api/v1/sites/yard/invitations/", {"role": "admin"}).json()["link"]
    site.memberships.update(role="viewer")
    assert client.get(link).status_code == 410


def test_a_site_keeps_an_admin(site, api):
    client = api()
    url = f"/api/v1/sites/yard/members/{site.memberships.get().pk}/"
    assert client.patch(url, {"role": "viewer"}).status_code == 409
    assert client.delete(url).status_code == 409
    member(site, "admin", "second")
    assert client.delete(url).status_code == 204


def test_changing_a_password_needs_the_old_one(site, signed_in):
    user = member(site, "viewer")
    user.set_password("old-secret-77")
    user.save()
    client = signed_in("viewer")
    assert (
        "not your password" in client.post("/account/password/", {"old_password": "x", **NEW}).text
    )
    client.post("/account/password/", {"old_password": "old-secret-77", **NEW})
    user.refresh_from_db()
    assert user.check_password(NEW["password"])


def test_a_reset_mail_links_to_the_public_url(db, client, settings):
    User.objects.create_user("ann", "ann@example.org", "old-secret-77")
    assert "No mail" in client.post("/reset/", {"email": "ann@example.org"}).text
    settings.EMAIL_URL, settings.PUBLIC_URL = "memorymail://", "https://dfl.example.org"
    client.post("/reset/", {"email": "ann@example.org"})
    [path] = re.findall(r"https://dfl.example.org(\S+)", mail.outbox[0].body)
    chosen = {"new_password1": NEW["password"], "new_password2": NEW["password"]}
    client.post(client.get(path).url, chosen)
    assert User.objects.get().check_password(NEW["password"])


def test_guessing_passwords_is_throttled(db, client):
    User.objects.create_user("ann", None, "old-secret-77")
    for _ in range(10):
        client.post("/sign-in/", {"username": "ann", "password": "guess"})
    right = client.post("/sign-in/", {"username": "ann", "password": "old-secret-77"})
    assert right.status_code == 429


def test_an_owner_can_disable_others_but_not_themselves(site):
    owner, other = User.objects.create_superuser("root"), member(site, "viewer")
    as_owner, as_other = api_as(owner), api_as(other)
    assert as_owner.patch(f"/api/v1/users/{owner.pk}/", {"owner": False}).status_code == 409
    assert as_owner.patch(f"/api/v1/users/{other.pk}/", {"active": False}).status_code == 200
    assert as_other.get("/api/v1/sites/").status_code == 401


def test_deleting_a_site_says_what_goes_and_needs_its_slug(signed_in):
    client = signed_in()
    assert "Calibration trials: 5" in client.post("/sites/yard/delete/", {"slug": "yar"}).text
    client.post("/sites/yard/delete/", {"slug": "yard"})
    assert not Site.objects.exists()


def test_settings_are_checked_and_audited(site, signed_in):
    client = signed_in()
    typed = {"name": "<b>Dock</b>", "time_zone": "Europe/Oslo", "units": "ft"}
    typed |= {"keep_frames_days": 0, "keep_detections_days": 5, "keep_logs_days": 5}
    assert "greater than or equal to 1" in client.post("/sites/yard/settings/", typed).text
    client.post("/sites/yard/settings/", typed | {"keep_frames_days": 2})
    log = client.get("/sites/yard/audit/", {"q": "site.changed"}).text
    assert "Europe/Oslo" in log and "<b>" not in log


def test_a_layout_edit_on_an_old_version_is_refused(site, api):
    client, url = api(), "/api/v1/sites/yard/layouts/"
    grid = {"x": 1, "y": 1, "spacing": 2, "columns": 2, "rows": 1}
    edit = {"nodes": site.layout.nodes, "grid": grid, "based_on": 1}
    assert client.post(url, edit).json()["cells"] == [{"x": 1, "y": 1}, {"x": 3, "y": 1}]
    assert client.post(url, edit).status_code == 409
    assert "Two nodes" in client.post(url, {"nodes": site.layout.nodes[:1] * 2}).json()["detail"]
