"""Times every feature through every interface, at the usual size and at ten times that.

    python -m benchmarks.features

Each size gets an embedded installation of its own, with simulated data. The larger has 200 sites,
10,000 incidents and a week of history on one site. Prints a Markdown table of median milliseconds.
"""

import io
import json
import re
import statistics
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

import httpx
from websockets.sync.client import connect

from ingest.formats.batch import CONTENT_TYPE, Batch
from ingest.formats.encoders import encode
from ingest.formats.folder import read_folder, write_folder
from ingest.formats.recordings import read_recording
from locator.engine.frames import to_dbm
from locator.engine.pipeline import Pipeline, calibrate
from locator.engine.simulator import Simulator, Visitor, preset, survey
from tests.support.stack import Stack

SCENE = preset("outdoor")
SHOWN_READS = 12  # The slowest pages and GET calls; the rest share a row.
FURNISH = """
import json
from sites.accounts.services import create_token
from sites.models import User
from tests.access.roles import NEEDS
from tests.support.estate import grow
from tests.support.furnished import furnished_site
from tests.support.urls import URLS, url_of
site, radios, ids = furnished_site("yard")
scale = {scale}
grow(site, sites=20 * scale - 1, incidents=1000 * scale, minutes=1008 * scale, rows=5 * scale)
token = create_token(User.objects.create_superuser("root"), "t", actor="")[1]
urls = {{n: url_of(n, "yard", ids) for n in URLS if NEEDS[n]["read"] not in ("anybody", "gateway")}}
print(json.dumps({{"token": token, "gateway": radios.token, "urls": urls}}))
"""


def timed(action, repeats=3):
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - began)
    return 1000 * statistics.median(seconds)


def without_server(stack, scale, recording):
    folder, file = stack.folder / "site", stack.folder / "walk.csv"
    write_folder(folder, survey(SCENE, frames=30, vacant_frames=100 * scale))
    file.write_bytes(encode("rows", recording))
    site = read_folder(folder)[0]
    model = calibrate(site)

    def command(*arguments):
        return timed(lambda: stack.run(*arguments), 1)

    sweep = ["--methods", "auto", "--snr=-5", "--repeats", 3 * scale, "--json"]
    return {
        ("Read 100 frames", "Python"): timed(lambda: read_recording(file, SCENE.nodes)),
        ("Calibrate, 100 vacant frames", "Python"): timed(lambda: calibrate(site)),
        ("Locate 100 frames", "Python"): timed(lambda: list(map(Pipeline(model).step, recording))),
        ("Locate 100 frames", "command"): command("locate", folder, file),
        ("Benchmark, 3 repeats", "command"): command("benchmark", folder, *sweep),
        ("Import a site", "command"): command("import_site", folder, "--site", "imported"),
        ("Export a site", "command"): command("export_site", folder / "out", "--site", "imported"),
        ("Make a token", "command"): command("create_token", "ann"),
        ("Back up", "command"): command("backup", stack.folder / "backup"),
    }


def writes(stack, made, scale, recording):
    api, gateway = stack.api(made["token"]), stack.api(made["gateway"])

    def post(path, **options):
        return api.post(f"sites/yard/{path}", **options).raise_for_status().json()

    def job(path, **body):
        url = f"sites/yard/jobs/{post(path, json=body)['id']}/"
        while not (state := api.get(url).json())["finished"]:
            time.sleep(0.02)
        assert state["state"] == "done", state

    def send(frames):
        stamped = replace(frames, times=frames.times - frames.times[-1] + time.time())
        content, headers = Batch(uuid4(), 0, stamped).to_bytes(), {"Content-Type": CONTENT_TYPE}
        gateway.post("gateway/frames/", content=content, headers=headers).raise_for_status()

    def to_socket():
        frames = api.get("sites/yard/state/").json()["frames"]
        began = time.perf_counter()
        send(recording[:1])
        while json.loads(socket.recv()).get("frames", 0) <= frames:
            pass
        return 1000 * (time.perf_counter() - began)

    frames = [{"time": frame.time, "rss": to_dbm(frame.rss).tolist()} for frame in recording]
    body = re.sub("NaN", "null", json.dumps({"frames": frames}))
    as_json = {"content": body, "headers": {"Content-Type": "application/json"}}
    file = encode("rows", recording)
    sweep = {"methods": ["auto"], "snr": [-5], "repeats": 3 * scale}
    bearer = {"Authorization": api.headers["Authorization"]}
    with connect(stack.socket_url("yard"), additional_headers=bearer) as socket:
        delay = statistics.median(to_socket() for _ in range(9))
    return {
        ("A frame, from gateway to socket", "socket"): delay,
        ("Store and locate 100 frames", "REST"): timed(lambda: send(recording)),
        ("Locate 100 frames", "REST"): timed(lambda: post("locate/", **as_json)),
        ("Arm and disarm", "REST"): timed(lambda: (post("arm/"), post("disarm/"))),
        ("Build a dictionary", "REST job"): timed(lambda: job("dictionaries/")),
        ("Rerun a minute", "REST job"): timed(
            lambda: job("reruns/", start=time.time() - 600 - 60 * scale, end=time.time() - 600), 1
        ),
        ("Benchmark, 3 repeats", "REST job"): timed(lambda: job("benchmarks/", **sweep), 1),
        ("Upload 100 frames", "REST"): timed(
            lambda: post(
                "uploads/recording/", files={"file": io.BytesIO(file)}, data={"kind": "vacant"}
            )
        ),
    }


def reads(stack, made, scale):
    """Every page and GET call. Those that sum up history are asked for all of it."""
    whole = {"start": time.time() - 60 * 1008 * scale}
    found = {}
    with httpx.Client(base_url=stack.url, timeout=60) as client:
        client.get(stack.run("sign_in_link", "root", "--url", stack.url))
        for name, url in made["urls"].items():
            query = whole if name in ("api:timeline", "api:occupancy", "history") else {}
            if client.get(url, params=query).status_code == 200:
                row = f"`{url.replace('/api/v1', '').replace('/sites/yard/', '…/')}`"
                interface = "REST" if name.startswith("api:") else "page"
                found[row, interface] = timed(lambda u=url, q=query: client.get(u, params=q))
    return found


def measure(scale):
    recording = Simulator(SCENE, seed=5).record(100 * scale, Visitor(SCENE))
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder)) as stack:
        stack.run("prepare")
        made = json.loads(stack.python(FURNISH.format(scale=scale)))
        features = without_server(stack, scale, recording)
        stack.start()
        read = reads(stack, made, scale)
        return features | writes(stack, made, scale, recording), read


def main():
    (usual, usual_reads), (large, large_reads) = measure(1), measure(10)
    slowest = sorted(large_reads.keys() & usual_reads.keys(), key=large_reads.get, reverse=True)
    rest = slowest[SHOWN_READS:]
    print(
        "| Feature, at the usual size | Interface | Usual, ms | Ten times, ms |\n|---|---|--:|--:|"
    )
    for key in usual:
        print(f"| {key[0]} | {key[1]} | {usual[key]:,.0f} | {large[key]:,.0f} |")
    for key in slowest[:SHOWN_READS]:
        print(f"| {key[0]} | {key[1]} | {usual_reads[key]:,.0f} | {large_reads[key]:,.0f} |")
    worst = [max(times[key] for key in rest) for times in (usual_reads, large_reads)]
    print(f"| The slowest of the other {len(rest)} | both | {worst[0]:,.0f} | {worst[1]:,.0f} |")


if __name__ == "__main__":
    main()
