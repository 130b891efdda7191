"""How many people there are: when a track begins, and when it ends.

Thresholds are on the log-odds of ``Signs``, which already allow for the site's noise and geometry.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from .background import Shelter
from .body import Effect
from .clock import Tick
from .evidence import DENSE_PAIRS, Observation, Signs
from .mesh import Floats
from .model import SiteModel
from .tracks import Track

MOST_PEOPLE = 6

# The first track.
FIT = 8.0
SHADOW = 3.3
MATCH = 4.0
SURE_MATCH = 16.0
MOTION = 1.0
PROOF = 9.0
MOTION_FRAMES = 3  # One step is a door or a knocked node; a person keeps moving.
SUSPECT = 0.6  # Of FIT. A suspect is kept out of the background for SUSPECT_SECONDS.
SUSPECT_SECONDS = 6.0
USUAL_DOUBT = 3.0  # Past this, a stale background casts shadows of its own.
SHADOW_PER_DOUBT = 1.7
DOUBT_SECONDS = 60.0

# Further tracks. More is asked, as the model only approximates the people already known.
COMPANY_SHADOW = 0.4  # On top of what the first person needs.
COMPANY_FIT = 4.0
COMPANY_GAP = 0.5  # Metres.
CLEAR_GAP = 1.5  # This far from the others, on a sure background, a share of that is enough.
CLEAR_SHARE = 0.7
CROWDED_PAIRS = 600

# Keeping a track.
FIRST_SCORE = 0.3
KEEP = 0.3  # Of FIT.
SHADOW_MARGIN = 1.2  # How much less keeps a track than starts one.
FADE_SECONDS = 1.2
MASKED_SECONDS = 5.0  # In a sparse mesh, one person's scatter hides another's as they pass.
UNPROVEN_SECONDS = 2.5
PROBATION_SECONDS = 20.0
SETTLED_SECONDS = 300.0

# Telling a still person from an object.
STRIDING = 10.0
LIFE, MOST_LIFE = 0.5, 5.0
LIFE_SECONDS = 3.0
REVIVAL_SECONDS = 5.0  # Of slight motion, to undo any time without it.
HALT_SECONDS = 20.0
HALTED_FIT = 0.6  # Of the fit while walking.
LIFELESS_SECONDS = 300.0  # After which what shows no motion at all is taken for an object.
HALTED_SECONDS = 1.5 * 3600  # The same, for what walked in and stopped.
SHAPED_SECONDS = 4.0 * 3600  # And for what has a person's shadow or fingerprint.


@dataclass(slots=True)
class Crowd:
    """The tracks, oldest first, and the case so far for one more.

    ``proof`` is a cumulative sum of evidence, and ``suspected`` the seconds for which there has
    been some. ``doubt`` is the recent peak of that of ``Signs``.
    """

    tracks: list[Track] = field(default_factory=list)
    next_id: int = 1
    proof: float = 0.0
    suspected: float = 0.0
    doubt: float = 0.0

    @property
    def presence(self) -> float:
        """Below a half with no track, and above it with one."""
        if self.tracks:
            return max(track.confidence for track in self.tracks)
        return 0.49 * self.proof / PROOF

    def effect(self, model: SiteModel, but: Track | None = None) -> Effect:
        """What the people do to the links together, leaving one out if ``but`` is given."""
        return model.body.together([t.effect(model) for t in self.tracks if t is not but])

    def unsettled(self, seen: Observation) -> bool:
        """Whether the count may be about to change."""
        if self.proof or 0 < self.suspected < SUSPECT_SECONDS:
            return True
        if self.tracks:
            return any(track.score < 1 or not track.unbroken for track in self.tracks)
        jolted = np.count_nonzero(seen.step * seen.step > 30 * seen.noise)
        return bool(jolted > 0.02 * seen.step.size)

    def follow(self, model: SiteModel, seen: Observation, tick: Tick, brief: bool) -> None:
        """Move each track, given where the others are."""
        dense = seen.pairs >= DENSE_PAIRS
        for track in self.tracks:
            evidence = model.evidence.map(seen, self.effect(model, but=track), brief and dense)
            track.advance(model.grid, evidence, tick)
            if tick.gap > UNPROVEN_SECONDS:  # The person may be long gone: one frame decides.
                track.score = min(track.score, 1e-3)

    def prune(self, model: SiteModel, seen: Observation, seconds: float) -> bool:
        """End a track that has lost its support. Returns whether it turned out to be an object."""
        for index, track in enumerate(self.tracks):
            others = self.effect(model, but=track)
            signs = model.evidence.signs(seen, others, track.place, track.effect(model))
            signs = signs._replace(doubt=max(signs.doubt, self.doubt))
            _update_life(track, signs, seen, seconds)
            support = _support(track, signs, seen.strength, len(self.tracks) > 1)
            if _close(track.place, self.tracks[:index]):
                support = min(support, -FADE_SECONDS / UNPROVEN_SECONDS)
            if support < 0 and len(self.tracks) > 1 and seen.pairs < DENSE_PAIRS:
                support *= FADE_SECONDS / MASKED_SECONDS
            track.score = min(track.score + support * min(seconds / FADE_SECONDS, 0.34), 1.0)
        ended = [i for i, track in enumerate(self.tracks) if track.score <= 0 or track.lifeless > 1]
        if not ended:
            return False
        # Only one at a time: two tracks on one person each make the other look needless.
        last = self.tracks.pop(ended[-1])
        for track in self.tracks:
            track.score = max(track.score, FIRST_SCORE)
        return last.lifeless > 1

    def search(self, model: SiteModel, seen: Observation, seconds: float) -> Shelter | None:
        """Look for one more person. Returns None on finding one, as there may be yet another."""
        if len(self.tracks) >= MOST_PEOPLE:
            self.proof = self.suspected = 0.0
            return self._shelter(model, [])
        others = self.effect(model)
        found = _candidate(model, seen, others, brief=False)
        if not self.tracks and seen.pairs < DENSE_PAIRS:
            by_shadow = _candidate(model, seen, others, brief=True)
            found = max(found, by_shadow, key=lambda candidate: candidate[0].fit)
        signs, place, effect, evidence = found
        if _close(place, self.tracks):
            signs = Signs(0, 0, 0, 0, 0)
        # Doubt elsewhere soon passes, but a suspect's own links have been kept from learning.
        self.doubt = max(signs.doubt, self.doubt * math.exp(-seconds / DOUBT_SECONDS))
        signs = signs._replace(doubt=self.doubt)
        gain = self._company_proof(signs, seen, place) if self.tracks else _first_proof(signs, seen)
        self.proof = max(self.proof + gain, 0.0)
        if self.proof < PROOF:
            warm = signs.fit > SUSPECT * FIT * seen.strength
            self.suspected = self.suspected + seconds if warm else 0.0
            suspects = [effect] if 0 < self.suspected < SUSPECT_SECONDS else []
            return self._shelter(model, suspects)
        self.tracks.append(Track.start(self.next_id, model.grid, evidence, FIRST_SCORE))
        self.next_id += 1
        self.proof = self.suspected = 0.0
        return None

    def _shelter(self, model: SiteModel, suspects: list[Effect]) -> Shelter:
        still = [track.effect(model) for track in self.tracks if not track.walking]
        everybody = model.body.together([self.effect(model), *suspects])
        undecided = bool(suspects) and not self.tracks
        return Shelter(everybody, model.body.together(still + suspects).variance, undecided)

    def _company_proof(self, signs: Signs, seen: Observation, place: list[float]) -> float:
        clear = signs.doubt < USUAL_DOUBT / 2 and not _close(place, self.tracks, CLEAR_GAP)
        leniency = CLEAR_SHARE if clear else 1
        needed = COMPANY_FIT / seen.sparseness
        if signs.fit < min(FIT * leniency, needed):
            return -PROOF / 2
        # A track that lags behind a walker leaves a passing shadow unexplained.
        walkers = any(track.walking and track.score >= 1 for track in self.tracks)
        # The more links cross a person, the more the model's errors there add up to.
        beyond = signs.shadow / max(seen.pairs / CROWDED_PAIRS, 1)
        beyond -= (_shadow_needed(signs) + COMPANY_SHADOW) * leniency
        by_shadow = beyond - 1 if walkers else 4 * beyond
        by_scatter = (signs.fit - needed) / 3
        return max(by_shadow, min(by_scatter, signs.motion - MOTION, PROOF / 6))


def _candidate(
    model: SiteModel, seen: Observation, others: Effect, brief: bool
) -> tuple[Signs, list[float], Effect, Floats]:
    """The best place for one more person: its signs, itself, its effect, and the whole map."""
    evidence = model.evidence.map(seen, others, brief)
    place = model.grid.places[evidence.argmax()].tolist()
    effect = model.effect_at(place)
    return model.evidence.signs(seen, others, place, effect), place, effect, evidence


def _close(place: list[float], tracks: list[Track], gap: float = COMPANY_GAP) -> bool:
    """Whether a place is too near a track to be told from it."""
    return any(math.dist(place, track.place) < gap for track in tracks)


def _shadow_needed(signs: Signs) -> float:
    return SHADOW + SHADOW_PER_DOUBT * max(signs.doubt - USUAL_DOUBT, 0)


def _first_proof(signs: Signs, seen: Observation) -> float:
    """A person's shape is proof at once; a change without it has to keep moving."""
    needed = FIT * seen.strength
    shaped = signs.shadow > _shadow_needed(signs) or signs.match > MATCH
    if (shaped and signs.fit > needed) or signs.match > SURE_MATCH:
        return PROOF
    if signs.match > MATCH and seen.strength < 1:
        return min(signs.match - MATCH, PROOF / MOTION_FRAMES)
    # In a dense mesh, something that moves and casts no shadow is probably outside it.
    if signs.fit < needed * (2 - seen.sparseness if signs.shadow < 1 else 1):
        return -PROOF / 4
    return max(min(signs.motion - MOTION * seen.strength, PROOF / MOTION_FRAMES), -PROOF / 4)


def _support(track: Track, signs: Signs, strength: float, company: bool) -> float:
    """From -1 to 1: how much the frame needs the track."""
    if signs.match > SURE_MATCH / 2 * strength:
        return 1.0
    keep = KEEP * FIT * strength * (2 if company else 1)
    # Drift slowly blurs a still person's effect, whereas leaving would have moved the track.
    settled = min(track.rested / SETTLED_SECONDS, 1)
    support = min(max(signs.fit / keep - 1 + 2 * settled, -1), 1)
    # A track whose person has left leaps to whatever is most like one, as a stale patch may be.
    on_probation = track.unbroken < PROBATION_SECONDS or signs.doubt > USUAL_DOUBT
    if on_probation and track.liveliness < LIFE and not _shaped(signs):
        return min(support, -FADE_SECONDS / UNPROVEN_SECONDS)
    return support


def _shaped(signs: Signs) -> bool:
    return signs.shadow > _shadow_needed(signs) - SHADOW_MARGIN or signs.match > MATCH


def _update_life(track: Track, signs: Signs, seen: Observation, seconds: float) -> None:
    """``lifeless`` rises while nothing moves, and ends the track at 1."""
    track.striding = signs.motion > STRIDING * seen.strength
    motion = min(signs.motion, MOST_LIFE)
    track.liveliness += min(seconds / LIFE_SECONDS, 0.5) * (motion - track.liveliness)
    if track.rested < HALT_SECONDS:
        # What a visitor leaves behind seldom changes the links as much as the visitor did.
        recalled = track.walking_fit * math.exp(-seconds / HALT_SECONDS * track.striding)
        track.walking_fit = max(recalled, signs.fit * track.striding)
        track.halted = seen.strength == 1 and signs.fit > HALTED_FIT * track.walking_fit > 0
    if track.liveliness > LIFE:
        track.lifeless = max(track.lifeless - seconds / REVIVAL_SECONDS * track.liveliness, 0.0)
    elif _shaped(signs):
        track.lifeless += seconds / SHAPED_SECONDS
    elif track.halted:
        track.lifeless += seconds / HALTED_SECONDS
    else:
        track.lifeless += seconds / (LIFELESS_SECONDS * seen.sparseness)
