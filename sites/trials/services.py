"""Keeping trials, and handing them to the engine."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from django.db import transaction

from locator.engine import codec, survey
from locator.engine.errors import InputError
from locator.engine.frames import NOT_HEARD
from sites import audit
from sites.audit import Actor
from sites.errors import Conflict
from sites.layouts.services import current_layout
from sites.models import Layout, Site, Trial


def add_trial(
    site: Site, trial: survey.Trial, *, actor: Actor, simulated: bool = False, packed: bytes = b""
) -> Trial:
    """A caller that is in a transaction may pack the recording beforehand, which is slow."""
    layout = current_layout(site)
    recording = trial.recording.aligned(layout.node_ids, trial.recording.channels)
    if (recording.rss == NOT_HEARD).all():
        raise InputError(f"{trial.name}: no reading is from the site's nodes")
    x, y = trial.position or (None, None)
    row = Trial(
        site=site,
        layout=layout,
        name=trial.name[:200],
        kind=trial.kind,
        x=x,
        y=y,
        path=None if trial.path is None else trial.path.tolist(),
        simulated=simulated or site.simulated,
        frame_count=len(recording),
        duration=float(np.ptp(recording.times)),
        frames=packed or codec.pack(recording),
    )
    with transaction.atomic():
        row.save()
        audit.record(site, actor, "trial.added", f"{row.name} ({row.kind})")
    return row


@transaction.atomic
def update_trial(trial: Trial, *, actor: Actor, **fields: Any) -> None:
    for name, value in fields.items():
        setattr(trial, name, value)
    trial.save(update_fields=fields)
    audit.record(trial.site, actor, "trial.changed", trial.name)


@transaction.atomic
def delete_trial(trial: Trial, *, actor: Actor) -> None:
    """Dictionaries that were built from the trial keep working."""
    audit.record(trial.site, actor, "trial.deleted", trial.name)
    trial.delete()


def require_vacant(kinds: Iterable[str]) -> None:
    if Trial.Kind.VACANT not in kinds:
        raise Conflict("the site has no vacant trial; record the empty area first")


def survey_of(layout: Layout, trials: Iterable[Trial]) -> survey.Survey:
    """The trials on the layout's nodes and on the channels of the newest vacant one."""
    loaded = [trial.to_engine() for trial in sorted(trials, key=lambda trial: trial.pk)]
    require_vacant(trial.kind for trial in loaded)
    channels = [trial for trial in loaded if trial.kind == "vacant"][-1].recording.channels
    aligned = []
    for trial in loaded:
        try:
            recording = trial.recording.aligned(layout.node_ids, channels)
        except InputError as error:
            raise InputError(f"{trial.name}: {error}") from None
        aligned.append(replace(trial, recording=recording))
    return survey.Survey(layout.node_ids, layout.positions, channels, tuple(aligned))
