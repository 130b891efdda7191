"""The database's side of a fleet. Both functions run in the installation, by ``Stack.python``."""

import json

from django.db import transaction
from django.db.models import Count, Sum
from django.db.models.functions import Length

from dflweb.ops.metrics import database_bytes
from ingest.gateways.services import create_gateway
from locator.dictionaries.services import fit, store_dictionary
from locator.engine.simulator import survey
from locator.models import Block
from sites.accounts.services import create_token
from sites.layouts.services import current_layout, save_survey_layout
from sites.management.base import migrate
from sites.services import create_site
from sites.trials.services import add_trial
from tests.support.fleet import SCENE
from tests.support.sites import member


def create(count):
    """Calibrated sites. Prints each one's slug, its gateway's token and its admin's token."""
    migrate()
    measured = survey(SCENE)
    fitted = fit(measured)
    made = []
    for number in range(count):
        with transaction.atomic():
            site = create_site(actor="load", name=f"Simulated {number}", slug=f"load-{number}")
            save_survey_layout(site, measured, actor="load")
            trials = [add_trial(site, measured.trials[0], actor="load")]
            store_dictionary(fitted, current_layout(site), trials, actor="load", activate=True)
            gateway = create_gateway(site, "load", actor="load")[1]
            token = create_token(member(site, "admin"), "load", actor="load")[1]
            made.append([site.slug, gateway, token])
    print(json.dumps(made))


def stored():
    """Prints the frames stored by site, and their size in bytes, merged and not yet merged."""
    blocks = Block.objects.order_by()
    sizes = blocks.values("compacted").annotate(
        blocks=Count("pk"), frame_count=Sum("count"), size=Sum(Length("frames"))
    )
    frames = dict(blocks.values_list("site__slug").annotate(Sum("count")))
    print(json.dumps({"frames": frames, "sizes": [*sizes], "database": database_bytes()}))
