import io

import pytest
from fastapi.testclient import TestClient
from PIL import Image

from pirtrack.server.app import create_app
from pirtrack.server.service import Service

ROOM = {"room": [{"name": "den"}]}


@pytest.fixture
def client(tmp_path):
    with Service(tmp_path / "home.toml", tmp_path / "data") as service:
        yield TestClient(create_app(service), base_url="http://localhost")


def save(client, site, version=None, picture=None):
    return client.post("/api/page/site", json={"site": site, "version": version, "picture": picture})


def encoded(picture, form, **options):
    picture.save(file := io.BytesIO(), form, **options)
    return file.getvalue()


def test_a_mistake_is_named_and_nothing_is_written(client, tmp_path):
    answer = save(client, ROOM | {"door": [{"joins": ["den", "hall"]}]})
    assert (answer.status_code, answer.json()["detail"]) == (400, "door 1: there is no room 'hall'")
    assert not (tmp_path / "home.toml").exists()


@pytest.mark.parametrize(
    "site",
    [{}, {"room": "den"}, ROOM | {"pets": None, "name": []}, {"room": 3}, {"room": [{"name": "a", "_origin": [1]}]}],
)
def test_a_draft_of_the_wrong_shape_is_refused(client, site):
    assert save(client, site).status_code in (400, 422)


def test_a_change_made_elsewhere_is_not_overwritten(client, tmp_path):
    version = save(client, ROOM).json()["version"]
    (tmp_path / "home.toml").write_text(by_hand := '[[room]]\nname = "typed"\n')
    assert save(client, {"room": [{"name": "drawn"}]}, version).status_code == 409
    assert (tmp_path / "home.toml").read_text() == by_hand
    assert client.get("/api/page/site").json()["site"]["room"] == [{"name": "typed", "_origin": 0}]


def test_a_picture_that_was_saved_elsewhere_is_a_conflict_but_the_same_save_twice_is_none(client):
    version, picture = save(client, ROOM).json()["version"], {"file": f"{0:016}.webp", "width": 5, "height": 5}
    assert [save(client, ROOM, version, picture).status_code for _ in range(2)] == [200, 200]
    assert save(client, ROOM, version).status_code == 409
    assert client.get("/api/page/picture").json()["width"] == 5


def test_a_door_with_a_mistake_is_called_by_its_rooms(client):
    draft = ROOM | {"door": [{"joins": ["den", "outside"]}, {"joins": ["den", "hall"]}]}
    problem = client.post("/api/page/site/check", json={"site": draft}).json()["problem"]
    assert problem == {"text": "the door between den and hall: there is no room 'hall'", "part": "door", "number": 1}


def test_a_picture_with_16_bits_a_pixel_keeps_its_greys(client):
    name = client.post("/api/page/picture", content=encoded(Image.new("I;16", (9, 9), 0x4000), "PNG")).json()["file"]
    with Image.open(io.BytesIO(client.get(f"/api/page/picture/{name}").content)) as kept:
        assert kept.getpixel((4, 4)) == pytest.approx((64, 64, 64), abs=3)


def test_only_the_pixels_of_a_picture_are_kept(client):
    exif = Image.Exif()
    exif[0x0112], exif[0x010E] = 6, "taken at home"  # turned by a quarter; a description
    upload = encoded(Image.new("RGB", (200, 100)), "JPEG", exif=exif) + b"<script>alert(1)</script>"
    placement = client.post("/api/page/picture", content=upload).json()
    assert (placement["width"], placement["height"]) == (10, 20)
    assert client.get("/api/page/picture").json() is None
    save(client, ROOM, picture=placement)
    assert client.get("/api/page/picture").json() == placement
    served = client.get(f"/api/page/picture/{placement['file']}")
    assert served.headers["content-type"] == "image/webp"
    assert b"script" not in served.content and b"at home" not in served.content


@pytest.mark.parametrize(
    ("upload", "cause"),
    [
        (lambda: b'<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>', "not a PNG"),
        (lambda: encoded(Image.effect_noise((99, 99), 50), "PNG")[:500], "not a PNG"),
        (lambda: encoded(Image.new("1", (9000, 9000)), "PNG"), "million pixels"),
        (lambda: bytes(20_000_001), "limit of 20 MB"),
    ],
)
def test_other_uploads_are_refused(client, tmp_path, upload, cause):
    assert cause in client.post("/api/page/picture", content=upload()).json()["detail"]
    assert not list(tmp_path.glob("data/picture/*"))


def test_the_page_allows_nothing_inline_or_from_elsewhere(client):
    policy = client.get("/").headers["content-security-policy"]
    assert "default-src 'self'" in policy and "unsafe" not in policy and "*" not in policy
    script = client.get("/static/js/main.js")
    assert client.get("/static/js/main.js", headers={"If-None-Match": script.headers["etag"]}).status_code == 304
    assert client.get("/static/..%2Froutes.py").status_code == 404
