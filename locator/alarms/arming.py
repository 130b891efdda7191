"""Arming, disarming, and the settings that govern them."""

from typing import Any

from locator.models.alarms import Panel
from sites import audit
from sites.audit import Actor
from sites.models import Site
from sites.rest.input import cleaned

from .control import controlling
from .serializers import ArmingSettingsSerializer


def arm(site: Site, *, actor: Actor, immediate: bool = False, hold: bool = False) -> Panel:
    """Arm, after the exit delay unless ``immediate``. With ``hold`` only a person can disarm."""
    with controlling(site) as control:
        if hold and not control.panel.hold:
            control.panel.hold = True
            audit.record(site, actor, "site.held", "the schedule may not disarm it")
        control.arm(actor, control.now, immediate)
    return control.panel


def disarm(site: Site, *, actor: Actor) -> Panel:
    """Stop guarding. Incidents stay open until somebody handles them."""
    with controlling(site) as control:
        control.disarm(actor, control.now)
    return control.panel


def configure(site: Site, *, actor: Actor, **settings: Any) -> Panel:
    """Change any of ``exit_delay``, ``entry_delay`` and ``schedule``.

    A schedule that newly covers the present arms the site. No change of settings disarms it.
    """
    given = cleaned(ArmingSettingsSerializer(data=settings))
    with controlling(site) as control:
        panel = control.panel
        changed = {k: v for k, v in given.items() if getattr(panel, k) != v}
        if changed:
            detail = ", ".join(f"{name}: {value}" for name, value in changed.items())
            audit.record(site, actor, "arming.changed", detail)
        panel.exit_delay = changed.get("exit_delay", panel.exit_delay)
        panel.entry_delay = changed.get("entry_delay", panel.entry_delay)
        control.replan(changed.get("schedule", panel.schedule))
    return panel
