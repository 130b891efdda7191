"""A real web process, with little memory and disk to spare, refuses what would use them up."""

import http.client
import io
import zipfile

import psutil
import pytest
from PIL import Image

from tests.support.needs import lacking
from tests.support.stack import Stack

MIB = 2**20
SPARE_MEMORY, LARGEST_FILE = 256 * MIB, 32 * MIB
JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    if not hasattr(psutil, "RLIMIT_DATA"):
        lacking("this system cannot cap a running process")
    with Stack(tmp_path_factory.mktemp("capped")) as stack:
        stack.run("prepare")
        stack.python("from tests.support.sites import make_site; make_site()")
        token = stack.run("create_token", "ann", "--site", "yard", "--role", "admin")
        server = psutil.Process(stack.start(command="web").process.pid)
        server.rlimit(psutil.RLIMIT_DATA, (server.memory_info().data + SPARE_MEMORY,) * 2)
        server.rlimit(psutil.RLIMIT_FSIZE, (LARGEST_FILE,) * 2)
        with stack.api(token) as api:
            yield api
            assert api.get("sites/yard/state/").status_code == 200
        assert "Traceback" not in stack.log.read_text()


def assert_refused(answer, words):
    assert answer.status_code == 400 and words in answer.json()["detail"]
    assert len(answer.content) < 1000


@pytest.mark.parametrize(
    ("kind", "length", "sent"),
    [
        ("application/json", {"Content-Length": str(4096 * MIB)}, 0),
        ("multipart/form-data; boundary=x", {"Content-Length": str(4096 * MIB)}, 0),
        ("application/json", {"Transfer-Encoding": "chunked"}, 9),
    ],
)
def test_an_oversized_body_is_refused_before_it_ends(capped, kind, length, sent):
    connection = http.client.HTTPConnection(capped.base_url.netloc.decode(), timeout=60)
    headers = {"Authorization": capped.headers["Authorization"], "Content-Type": kind}
    connection.request("POST", "/api/v1/imports/", headers=headers | length)
    connection.send(b"%x\r\n%s\r\n" % (MIB, bytes(MIB)) * sent)
    assert connection.getresponse().status == 413
    connection.close()


@pytest.mark.parametrize(("opening", "closing"), [(b"[", b"]"), (b'{"a":', b"}")])
def test_a_deeply_nested_body(capped, opening, closing):
    body = opening * 1_000_000 + b"0" + closing * 1_000_000
    assert_refused(capped.post("sites/yard/locate/", content=body, headers=JSON), "nested")


@pytest.mark.parametrize("item", [b"{}", b"0"])
def test_a_body_with_a_million_items(capped, item):
    body = b'{"frames": [%s]}' % b",".join([item] * 1_000_000)
    assert_refused(capped.post("sites/yard/locate/", content=body, headers=JSON), "no more than")


def test_a_zip_bomb(capped):
    bomb = io.BytesIO()
    with (
        zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("nodes.csv", "w") as member,
    ):
        for _ in range(SPARE_MEMORY // MIB + 10):
            member.write(bytes(MIB))
    answer = capped.post("imports/", files={"file": ("site.zip", bomb.getvalue())})
    assert_refused(answer, "unpacks to")


@pytest.mark.parametrize("side", [9000, 14000])  # The second is over Pillow's own limit too.
def test_a_huge_image(capped, side):
    picture = io.BytesIO()
    Image.new("1", (side, side)).save(picture, "PNG")
    files = {"file": ("plan.png", picture.getvalue())}
    assert_refused(capped.put("sites/yard/floor-plan/picture/", files=files), "megapixels")
