import pytest
from asgiref.sync import async_to_sync

from dflweb.body_limit import BodyLimit
from ingest.gateways.services import create_gateway
from ingest.intake.asgi import respond
from sites.accounts.services import create_token
from tests.support.sites import make_site, member

MIB = 2**20
UPLOAD, JSON = "multipart/form-data; boundary=x", "application/json"


def post(mebibytes, kind, declared=True, **headers):
    """The status, and how many mebibytes the application behind the limit got to read."""
    headers |= {"content-type": kind} | ({"content-length": mebibytes * MIB} if declared else {})
    scope = {"headers": [(name.encode(), str(value).encode()) for name, value in headers.items()]}
    read, sent = [], []

    async def receive():
        return {"body": bytes(MIB), "more_body": len(read) + 1 < mebibytes}

    async def application(scope, receive, send):
        while not read or read[-1]:
            read.append((await receive())["more_body"])
        await respond(send, 200, {})

    async def send(message):
        sent.append(message)

    async_to_sync(BodyLimit(application))(scope, receive, send)
    return sent[0]["status"], len(read)


@pytest.mark.parametrize("declared", [True, False])
def test_only_the_known_may_send_much_and_nobody_too_much(transactional_db, client, declared):
    site = make_site(calibrated=False)
    user = member(site, "viewer")
    token = "Bearer " + create_token(user, "test", actor="test")[1]
    gateway = "Bearer " + create_gateway(site, "test", actor="test")[1]
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    cookie = f"dflweb_session={client.session.session_key}"

    assert post(1, UPLOAD, declared) == (200, 1)
    strangers = [{}, {"authorization": "Bearer x"}, {"cookie": "dflweb_session=abcdefghij"}]
    for headers in [*strangers, {"authorization": gateway}]:
        assert post(20, UPLOAD, declared, **headers) == (401, 0 if declared else 1)
    assert post(20, UPLOAD, declared, authorization=token) == (200, 20)
    assert post(20, UPLOAD, declared, cookie=cookie) == (200, 20)
    assert post(8, JSON, declared, authorization=gateway) == (200, 8)
    assert post(20, JSON, declared, authorization=token) == (413, 0 if declared else 8)
    assert post(300, UPLOAD, declared, cookie=cookie) == (413, 0 if declared else 256)
