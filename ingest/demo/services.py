"""Sites whose radios are simulated by the server itself."""

from django.db import transaction

from ingest.gateways.services import create_gateway
from locator.dictionaries.services import build_now
from locator.engine.simulator import Scene, preset, survey
from sites.audit import Actor
from sites.errors import Conflict
from sites.layouts.services import save_survey_layout
from sites.models import Site
from sites.services import create_site
from sites.trials.services import add_trial

DEMO_SLUG = "demo"
MAX_SIMULATED_SITES = 20


def demo_scene() -> Scene:
    return preset("outdoor")


@transaction.atomic
def create_simulated_site(*, actor: Actor, name: str = "Simulated yard", slug: str = "") -> Site:
    """A calibrated site, which running web processes start to feed within a few seconds."""
    if Site.objects.filter(simulated=True).count() >= MAX_SIMULATED_SITES:
        raise Conflict(f"there are {MAX_SIMULATED_SITES} simulated sites already; delete one")
    site = create_site(actor=actor, name=name, slug=slug, simulated=True)
    measured = survey(demo_scene())
    save_survey_layout(site, measured, actor=actor)
    for trial in measured.trials:
        add_trial(site, trial, actor=actor)
    build_now(site, actor=actor)
    create_gateway(site, "Simulator", actor=actor, simulated=True)
    return site


def demo_site() -> Site:
    """The site of ``serve --demo``, made on first use. A real site named alike is never it."""
    existing = Site.objects.filter(simulated=True, is_demo=True).first()
    if existing:
        return existing
    taken = Site.objects.filter(slug=DEMO_SLUG).exists()
    site = create_simulated_site(actor="demo", name="Demo yard", slug="" if taken else DEMO_SLUG)
    Site.objects.filter(pk=site.pk).update(is_demo=True)
    return site
