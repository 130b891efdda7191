"""Faults and tampering, as keys such as ``deaf`` and ``silent:7``."""

from collections.abc import Collection
from dataclasses import replace

from locator.engine.results import Health
from locator.models.alarms import Incident

from .ledger import Finding, Ledger

Cause = Incident.Cause
SILENT, SHIFTED, DEAF = Cause.SILENT.value, Cause.SHIFTED.value, Cause.DEAF.value
LINKS_LOST = Cause.LINKS_LOST.value


def conditions(health: Health, known: Collection[str]) -> list[str]:
    """What is wrong with the mesh. A wide loss is one incident, not also one for its nodes."""
    keys = [f"{SILENT}:{node}" for node in health.silent]
    keys += [f"{SHIFTED}:{node}" for node in health.shifted]
    if health.deaf:
        keys.append(DEAF)
    if health.tamper:
        return [LINKS_LOST, *(key for key in keys if key in known)]
    return [key for key in keys if key in known or key == DEAF or not health.deaf]


def review(ledger: Ledger, known: dict[str, int], keys: Collection[str], like: Finding) -> None:
    """Make ``known``, the incident of each key, hold just ``keys``.

    ``like`` gives the time and the marks for what has begun or ended.
    """
    cleared = {known.pop(key) for key in list(known) if key not in keys}
    for incident_id in cleared - set(known.values()):
        (ledger.end if like.end is None else ledger.extend)(incident_id, like.start)
    new: dict[str, list[str]] = {}
    for key in keys:
        if key not in known:
            new.setdefault(key.partition(":")[0], []).append(key)
    for cause, group in new.items():
        nodes = [key.partition(":")[2] for key in group if key != cause]
        incident = ledger.report(replace(like, cause=cause, nodes=nodes))
        known.update(dict.fromkeys(group, incident.pk))
