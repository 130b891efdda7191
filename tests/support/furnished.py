"""A site with one of everything, so that any URL has an object to name."""

import io
import time

from PIL import Image

from locator.lab.services import start_benchmark
from locator.models.alarms import Incident
from locator.models.calibration import Capture
from locator.models.notifications import Channel, Delivery
from sites.members.services import invite
from sites.models import FloorPlan
from sites.zones.services import create_zone
from tests.support.sites import Radios, make_site, member, run_jobs


def furnished_site(slug):
    """The site, its radios, and the id of one object of each kind."""
    site, now = make_site(slug), time.time()
    radios = Radios(site, start=now - 5)
    radios.play(4, [(2.2, 3.9)])
    picture = io.BytesIO()
    Image.new("L", (40, 40), 200).save(picture, "PNG")
    size = {"width": 40, "height": 40, "metres_per_pixel": 0.2}
    FloorPlan.objects.create(site=site, content_type="image/png", image=picture.getvalue(), **size)
    job = start_benchmark(site, {"methods": ["knn"], "snr": [0], "repeats": 1}, actor="test")
    run_jobs()
    # Switched off, so that nothing is ever sent.
    channel = Channel.objects.create(site=site, name="Hook", kind="webhook", enabled=False)
    admin = member(site, "admin")
    objects = {
        "benchmark": job,
        "job": job,
        "trial": site.trials.first(),
        "dictionar": site.dictionaries.get(),
        "gateway": radios.gateway,
        "zone": create_zone(site, actor="test", name="Door", polygon=[[0, 0], [2, 0], [2, 2]]),
        "member": site.memberships.get(user=member(site, "viewer", f"{slug}-bystander")),
        "invitation": invite(site, actor=admin, role="viewer")[0],
        "withdraw": invite(site, actor=admin, role="viewer")[0],
        "channel": channel,
        "deliver": Delivery.objects.create(site=site, channel=channel, payload={}, state="failed"),
        "incident": Incident.objects.create(
            site=site, kind="intrusion", cause=Incident.Cause.values[0], start=now - 4, end=now - 1
        ),
        "capture": Capture.objects.create(
            site=site, layout=site.layout, kind="vacant", start=now, end=now + 1, state="cancelled"
        ),
    }
    return site, radios, {kind: row.pk for kind, row in objects.items()}
