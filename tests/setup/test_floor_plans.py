import io
import struct
import zlib

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from locator.engine.errors import InputError
from sites.layouts import plans
from sites.layouts.coverage import coverage_of
from tests.support.sites import make_site, member

PLAN = "/api/v1/sites/yard/floor-plan/"
IMAGE = "/sites/yard/floor-plan/image"


def encoded(picture=None, format="png", **options):
    file = io.BytesIO()
    (picture or Image.new("RGB", (400, 300), "grey")).save(file, format, **options)
    return file.getvalue()


def read(data, **placement):
    fields = plans.read_picture(io.BytesIO(data), "plan", **placement)
    return fields, Image.open(io.BytesIO(fields["image"]))


def upload(client, data):
    file = SimpleUploadedFile("plan.png", data)
    return client.put(f"{PLAN}picture/", {"file": file}, format="multipart")


def claiming(width, height):
    """A small PNG whose header claims a size."""
    data = encoded()
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def test_only_the_upright_pixels_are_kept():
    exif = Image.Exif()
    exif[0x0112], exif[0x010E] = 6, "taken at home"
    fields, picture = read(encoded(format="jpeg", exif=exif) + b"trailing text")
    assert picture.size == (fields["width"], fields["height"]) == (300, 400)
    assert b"at home" not in fields["image"]
    assert b"trailing" not in fields["image"]


@pytest.mark.parametrize(
    ("mode", "colour", "format", "grey"),
    [("RGBA", (0, 0, 0, 0), "webp", 255), ("I;16", 128 * 257, "png", 128), ("1", 0, "png", 0)],
)
def test_pictures_look_the_same_in_any_mode(mode, colour, format, grey):
    picture = read(encoded(Image.new(mode, (8, 8), colour), format))[1]
    assert picture.getpixel((4, 4)) == pytest.approx((grey,) * 3, abs=2)


def test_a_reduced_picture_keeps_its_size_in_metres():
    fields, _ = read(encoded(Image.new("L", (8192, 16))), metres_per_pixel=0.01)
    assert (fields["width"], fields["metres_per_pixel"]) == (4096, 0.02)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: b'<svg xmlns="http://www.w3.org/2000/svg"/>', "not a PNG"),
        (lambda: encoded()[:200], "damaged"),
        (lambda: claiming(8000, 8000), "megapixels"),
        (lambda: claiming(60000, 60000), "megapixels"),
        (lambda: bytes(plans.MAX_BYTES + 1), "20 MB"),
    ],
)
def test_a_bad_picture_is_refused_with_the_reason(make, words):
    with pytest.raises(InputError, match=words):
        read(make())


def test_a_plan_is_scaled_by_two_points_and_survives_a_bad_upload(api):
    client = api()
    assert (
        client.post(f"{PLAN}scale/", {"points": [[0, 0], [1, 1]], "distance": 1}).status_code == 409
    )
    upload(client, encoded())
    scaled = client.post(f"{PLAN}scale/", {"points": [[10, 10], [310, 410]], "distance": 10})
    assert scaled.data["metres_per_pixel"] == 0.02
    assert client.post(f"{PLAN}scale/", {"points": [[5, 5]] * 2, "distance": 1}).status_code == 400
    assert upload(client, b"not a picture").status_code == 400
    client.patch(PLAN, {"x": -2})
    finer = upload(client, encoded(Image.new("L", (800, 600)))).data
    assert (finer["x"], finer["metres_per_pixel"]) == (-2, 0.01)
    assert client.delete(PLAN).status_code == 204
    assert client.get(PLAN).status_code == 404


def test_only_members_see_the_plan_and_only_admins_change_it(api, client, signed_in):
    upload(api(), encoded())
    assert upload(api("operator"), encoded()).status_code == 403
    assert client.get(IMAGE).status_code == 302
    outsider = member(make_site("other", calibrated=False), "admin")
    client.force_login(outsider, "django.contrib.auth.backends.ModelBackend")
    assert client.get(IMAGE).status_code == 404
    assert signed_in("viewer").get(IMAGE)["Content-Type"] == "image/png"


def test_coverage_finds_the_blind_spots_between_links():
    corners = coverage_of(np.array([(0, 0), (10, 0), (10, 10), (0, 10)], float))
    assert corners.links[24, 24] == 2  # Where the diagonals cross.
    assert corners.links[24, 10] == 0
    assert corners.blind > 0.4


def test_coverage_by_rest(site, api):
    client, url = api("viewer"), "/api/v1/sites/yard/coverage/"
    dense = client.post(url, {"nodes": site.layout.nodes}).data
    assert (dense["good"], dense["blind"]) == (1, 0)
    assert client.post(url, {"nodes": [{"x": 1, "y": 1}] * 3}).status_code == 200
