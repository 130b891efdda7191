"""A running installation under load, and what must hold of it after any fault."""

import json
import time
from itertools import pairwise

from tests.support.fleet import Fleet
from tests.support.receivers import Receiver
from tests.support.waiting import wait_until

FLEET = "from tests.support import fleet_sites; fleet_sites."
PATIENCE = 120


class Watched:
    """Site 3 is left for jobs. The ``fed`` others get frames, and the first two are armed."""

    def __init__(self, stack, cleanup, fed=3):
        self.stack, self.sites = stack, json.loads(stack.python(FLEET + f"create({fed + 1})"))
        hook = cleanup.enter_context(Receiver())
        self.notified = hook.requests
        stack.start()
        self.clients = [cleanup.enter_context(stack.api(token)) for *_, token in self.sites[:4]]
        self.fleet = cleanup.enter_context(
            Fleet(self.sites[:3] + self.sites[4:], getattr(stack, "ports", [stack.port]))
        )
        self.channel = self.post(3, "channels/", name="Hook", kind="webhook", url=hook.url)["id"]
        for site in (0, 1):
            self.post(site, "arm/")

    def get(self, site, path):
        answer = self.clients[site].get(f"sites/{self.sites[site][0]}/{path}")
        return answer.raise_for_status().json()

    def post(self, site, path, **body):
        answer = self.clients[site].post(f"sites/{self.sites[site][0]}/{path}", json=body)
        assert answer.is_success, answer.text
        return answer.json()

    def refusals(self):
        return sum(site.answers[503] for site in self.fleet.sites)

    def wait_for_job(self, job, state="done"):
        def is_there():
            found = self.get(3, f"jobs/{job['id']}/")
            assert found["state"] != "failed", found
            return found["state"] == state

        wait_until(is_there, PATIENCE, f"the job to be {state}")

    def wait_for_frames(self):
        """Until every socket has shown a frame that is yet to be made."""
        marks = [(site, site.made()) for site in self.fleet.sites]
        wait_until(lambda: all(site.shown > made for site, made in marks), PATIENCE, "new frames")

    def wait_for_notification(self):
        before = len(self.notified)
        self.post(3, f"channels/{self.channel}/test/")
        wait_until(lambda: len(self.notified) > before, PATIENCE, "a notification")

    def wait_until_well(self, fault, job=None):
        """Call at a fault's end. ``pytest -s`` shows how long it took."""
        began = time.monotonic()
        self.wait_for_frames()
        self.wait_for_notification()
        self.wait_for_job(job or self.post(3, "dictionaries/"))
        assert all(self.get(site, "arming/")["state"] != "disarmed" for site in (0, 1))
        print(
            f"\n{fault}: frames, notifications and jobs flow {time.monotonic() - began:.1f} s later"
        )

    def check_nothing_lost_or_doubled(self):
        self.fleet.stop_making_frames()
        wait_until(self.fleet.is_drained, PATIENCE, "the last frames")
        made = {site.slug: site.frames for site in self.fleet.sites}
        assert json.loads(self.stack.python(FLEET + "stored()"))["frames"] == made
        assert {site.slug: site.state["frames"] for site in self.fleet.sites} == made
        found = [self.get(site, "incidents/?kind=intrusion")["results"] for site in range(3)]
        assert any(found)
        for incidents in found:
            assert all(
                old["end"] and old["end"] <= new["start"] for new, old in pairwise(incidents)
            )
        built = [job for job in self.get(3, "jobs/")["results"] if job["kind"] == "dictionary"]
        assert {job["state"] for job in built} == {"done"}
        assert len(self.get(3, "dictionaries/")["results"]) == 1 + len(built)
