import re

import pytest
from django.core import mail
from django.core.management import CommandError, call_command
from django.test import Client

from sites.accounts import services
from sites.accounts.services import reset_link, update_account
from sites.accounts.welcome import start_up_link
from sites.models import ApiToken, AuditEntry, Site, User
from sites.rates import RateLimit
from tests.support.sites import api_as, make_site, member
from tests.support.waiting import free_port

NEW = {"password": "plum-kettle-9", "again": "plum-kettle-9"}


@pytest.fixture(autouse=True)
def quick_hashes(settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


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


def test_a_demo_link_printed_before_the_first_account_gives_no_more(db, client):
    demo = make_site("demo", calibrated=False)
    Site.objects.update(is_demo=True)
    link = start_up_link(demo)
    member(make_site("bank", calibrated=False), "admin")
    assert client.get(link).url == "/sites/demo/"
    assert slugs(client) == ["demo"]
    assert client.get("/api/v1/users/").status_code == 403
    assert Client().get(link).status_code == 410


@pytest.mark.parametrize(
    ("command", "status"),
    [(["create_token", "ann"], 302), (["sign_in_link", "ann", "--owner"], 410)],
)
def test_the_first_link_ends_once_there_is_another_owner(db, client, command, status):
    link = start_up_link(None)
    call_command(*command)
    assert client.get(link).status_code == status


def test_a_start_that_prints_no_link_says_how_to_become_the_owner(db, capsys):
    call_command("prepare")
    call_command("create_token", "ann")
    assert "sign_in_link" not in capsys.readouterr().err
    call_command("prepare")
    printed = capsys.readouterr()
    assert not printed.out and "sign_in_link NAME --owner" in printed.err


def test_no_command_prints_a_secret_that_leads_nowhere(db):
    User.objects.create_user("ann", is_active=False)
    for command in ("create_token", "sign_in_link"):
        with pytest.raises(CommandError, match="disabled"):
            call_command(command, "ann")
    with pytest.raises(CommandError, match="no user 'anne'"):
        call_command("sign_in_link", "anne")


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


def test_a_name_cannot_pass_for_another(api, client):
    link = api().post("/api/v1/sites/yard/invitations/", {"role": "viewer"}).json()["link"]
    assert "is taken" in client.post(link, {"username": "Yard-Admin", **NEW}).text
    assert api("viewer").patch("/api/v1/account/", {"username": "YARD-admin"}).status_code == 400
    assert api().patch("/api/v1/account/", {"username": "Yard-Admin"}).status_code == 200


def test_an_invitation_dies_with_its_makers_role(site, api, client):
    link = api().post("/api/v1/sites/yard/invitations/", {"role": "admin"}).json()["link"]
    site.memberships.update(role="viewer")
    assert client.get(link).status_code == 410


def test_a_site_keeps_an_admin(site, api):
    client = api()
    url = f"/api/v1/sites/yard/members/{site.memberships.get().pk}/"
    assert client.patch(url, {"role": "viewer"}).status_code == 409
    assert client.delete(url).status_code == 409
    second = member(site, "admin", "second")
    update_account(second, actor="test", is_active=False)
    assert client.delete(url).status_code == 409
    update_account(second, actor="test", is_active=True)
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
    unused = reset_link(User.objects.get(), actor="test")
    client.post(client.get(path).url, chosen)
    assert Client().get(unused).status_code == 410
    assert AuditEntry.objects.first().action == "account.password_set"
    assert User.objects.get().check_password(NEW["password"])


def test_guessing_passwords_is_throttled(db, client):
    User.objects.create_user("ann", None, "old-secret-77")
    for _ in range(10):
        client.post("/sign-in/", {"username": "ann", "password": "guess"})
    right = client.post("/sign-in/", {"username": "ann", "password": "old-secret-77"})
    assert right.status_code == 429


def test_guessing_at_many_names_from_one_address_is_throttled(db):
    User.objects.create_user("ann", None, "old-secret-77")

    def sign_in(name, address="192.0.2.1"):
        typed = {"username": name, "password": "old-secret-77"}
        return Client().post("/sign-in/", typed, REMOTE_ADDR=address).status_code

    for number in range(50):  # Signing in rightly neither counts nor wipes the count.
        assert (sign_in("ann"), sign_in(f"user{number}")) == (302, 200)
    assert sign_in("ann") == 429
    assert sign_in("ann", "192.0.2.2") == 302


def test_a_token_cannot_be_used_to_guess_the_password(db, monkeypatch):
    monkeypatch.setattr(services, "_guesses", RateLimit(1 / 60, burst=3))
    client = api_as(User.objects.create_user("ann", None, "old-secret-77"))
    for guess in ("a", "b", "c", "old-secret-77"):
        given = {"old_password": guess, "password": NEW["password"]}
        answer = client.post("/api/v1/account/password/", given)
    assert "Too many" in answer.json()["detail"]


def test_the_audit_log_ties_a_new_name_to_the_old(db):
    api_as(User.objects.create_user("ann")).patch("/api/v1/account/", {"username": "bo"})
    entry = AuditEntry.objects.first()
    assert (entry.actor, entry.detail) == ("ann", "ann (username: bo)")


def test_a_request_in_flight_does_not_undo_the_disabling_of_its_account(db):
    as_loaded = User.objects.create_user("ann")
    User.objects.update(is_active=False)
    update_account(as_loaded, actor=as_loaded, email="ann@example.org")
    services.set_password(as_loaded, NEW["password"])
    assert not User.objects.get().is_active


def test_an_invitation_that_cannot_be_mailed_still_gives_its_link(api, settings, caplog):
    settings.EMAIL_URL, settings.PUBLIC_URL = "smtp://127.0.0.1", "https://dfl.example.org"
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()
    asked = {"role": "viewer", "email": "bo@example.org"}
    made = api().post("/api/v1/sites/yard/invitations/", asked).json()
    assert made["link"] and not made["mailed"] and "DFLWEB_EMAIL_URL" in caplog.text


def test_an_owner_can_disable_others_but_not_themselves(site):
    owner, other = User.objects.create_superuser("root"), member(site, "viewer")
    as_owner, as_other = api_as(owner), api_as(other)
    assert as_owner.patch(f"/api/v1/users/{owner.pk}/", {"owner": False}).status_code == 409
    assert as_owner.patch(f"/api/v1/users/{other.pk}/", {"active": False}).status_code == 200
    assert as_owner.get(f"/api/v1/users/{other.pk}/").json()["active"] is False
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
    asked = {"search": "oslo", "after": "2020-01-01T00:00:00Z"}
    [entry] = client.get("/api/v1/sites/yard/audit/", asked).json()["results"]
    assert entry["action"] == "site.changed"


def test_a_layout_edit_on_an_old_version_is_refused(site, api):
    client, url = api(), "/api/v1/sites/yard/layouts/"
    grid = {"x": 1, "y": 1, "spacing": 2, "columns": 2, "rows": 1}
    edit = {"nodes": site.layout.nodes, "grid": grid, "based_on": 1}
    assert client.post(url, edit).json()["cells"] == [{"x": 1, "y": 1}, {"x": 3, "y": 1}]
    assert client.post(url, edit).status_code == 409
    assert "Two nodes" in client.post(url, {"nodes": site.layout.nodes[:1] * 2}).json()["detail"]
