"""What sockets learn from the database rather than from a passing frame.

Going offline, arming, job progress and lost access all show in rows, so a few queries a second for
all of a process's sockets serve them, with or without Redis.
"""

import time
from collections.abc import Iterable
from datetime import timedelta
from typing import NamedTuple

import orjson
from channels.db import database_sync_to_async
from django.contrib.sessions.models import Session
from django.db import InterfaceError, OperationalError
from django.utils import timezone

from locator.jobs.api import JobSummarySerializer
from locator.models import Job, LiveState
from sites.models import ApiToken, Membership, Site, User
from sites.rest.json import dumps

from .hub import Update, Watcher, hub
from .state import OFFLINE_AFTER, Status, describe_site, patience, without_sight

PERIOD = 0.5
VIEW_LEASE = 30.0  # Seconds for which one request for pictures holds.
JOBS_LOOKBACK = timedelta(seconds=5)


class Standing(NamedTuple):
    """Enough of a site's state to tell whether a socket has it. None: it has had no gateway."""

    revision: int
    frames: int | None
    time: float | None
    interval: float | None
    viewed_until: float | None

    def is_news_to(self, shown: Update | None, now: float) -> bool:
        if shown is None or (self.frames or 0, self.revision) > (shown.frames, shown.revision):
            return True
        if self.time is None or shown.status == Status.OFFLINE:
            return False
        return now > self.time + patience(self.interval or 0)


STANDING = ["pk", "revision", *(f"live__{name}" for name in Standing._fields[1:])]


class Relay:
    def __init__(self) -> None:
        self._jobs_told: dict[int, str] = {}

    async def __call__(self) -> None:
        watchers = [watcher for group in hub.watchers.values() for watcher in group]
        if not watchers:
            return
        look = database_sync_to_async(self._look, thread_sensitive=False)
        try:
            revoked, updates, jobs = await look(watchers)
        except (OperationalError, InterfaceError):
            _show_offline(watchers, time.time())
            raise
        for watcher in revoked:
            watcher.revoke()
        hub.deliver(updates)
        for site_id, job_id, text in jobs:
            for watcher in hub.watchers.get(site_id, ()):
                watcher.offer(f"job {job_id}", text)

    def _look(
        self, watchers: list[Watcher]
    ) -> tuple[list[Watcher], list[Update], list[tuple[int, int, str]]]:
        site_ids = {watcher.site_id for watcher in watchers}
        now = time.time()
        rows = Site.objects.filter(pk__in=site_ids).order_by().values_list(*STANDING)
        standings = {row[0]: Standing(*row[1:]) for row in rows}
        outdated, viewed = set(), set()
        for watcher in watchers:
            if standing := standings.get(watcher.site_id):
                if standing.is_news_to(watcher.shown, now):
                    outdated.add(watcher.site_id)
                if watcher.wants_view and (standing.viewed_until or now) < now + VIEW_LEASE / 2:
                    viewed.add(watcher.site_id)
        request_views(viewed)
        updates = [
            Update.of(site.pk, describe_site(site))
            for site in Site.objects.filter(pk__in=outdated).select_related("live").order_by()
        ]
        return _without_access(watchers, set(standings)), updates, self._changed_jobs(site_ids)

    def _changed_jobs(self, site_ids: set[int]) -> list[tuple[int, int, str]]:
        recent = Job.objects.filter(updated__gt=timezone.now() - JOBS_LOOKBACK, parent=None)
        told, self._jobs_told = self._jobs_told, {}
        changed = []
        for job in recent.filter(site_id__in=site_ids).defer("params", "result", "output"):
            text = dumps({"type": "job", **JobSummarySerializer(job).data}).decode()
            self._jobs_told[job.pk] = text
            if told.get(job.pk) != text:
                changed.append((job.site_id, job.pk, text))
        return changed


def _show_offline(watchers: list[Watcher], now: float) -> None:
    """Without the database no frame is taken, so what a socket last said soon stops being true."""
    for watcher in watchers:
        state = orjson.loads(watcher.shown.text) if watcher.shown else {}
        if state.get("time") and now > state["time"] + OFFLINE_AFTER:
            offline = without_sight(state | {"status": Status.OFFLINE.value, "now": now})
            watcher.offer_state(Update.of(watcher.site_id, offline))


def request_views(site_ids: Iterable[int]) -> None:
    """Ask whichever process takes these sites' frames to draw their pictures for a while."""
    for site_id in site_ids:
        LiveState.objects.filter(pk=site_id).update(viewed_until=time.time() + VIEW_LEASE)


def _without_access(watchers: list[Watcher], existing_sites: set[int]) -> list[Watcher]:
    """The sockets whose token, session, account, membership or site is gone."""
    users = User.objects.filter(is_active=True).in_bulk({w.user_id for w in watchers})
    tokens = ApiToken.objects.filter(pk__in={w.token_id for w in watchers if w.token_id})
    token_ids = set(tokens.values_list("pk", flat=True))
    sessions = Session.objects.filter(
        pk__in={w.session[0] for w in watchers if w.session}, expire_date__gt=timezone.now()
    )
    session_keys = set(sessions.values_list("pk", flat=True))
    memberships = Membership.objects.filter(user_id__in=users, site_id__in=existing_sites)
    members = set(memberships.order_by().values_list("user_id", "site_id"))

    def allowed(watcher: Watcher) -> bool:
        user = users.get(watcher.user_id)
        if user is None or watcher.site_id not in existing_sites:
            return False
        if not user.is_superuser and (user.pk, watcher.site_id) not in members:
            return False
        if watcher.session is None:
            return watcher.token_id in token_ids
        key, password_hash = watcher.session
        return key in session_keys and password_hash == user.get_session_auth_hash()

    return [watcher for watcher in watchers if not allowed(watcher)]
