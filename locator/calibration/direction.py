"""What a capture asks of the people on a site, so that a simulated one can comply."""

import time

import numpy as np
from numpy.typing import NDArray

from locator.engine.survey import positions_along
from locator.models.calibration import Capture
from sites.models import Site

LEAD = 0.5  # Seconds: the simulator asks once a second, and keeps to the answer meanwhile.


def directed_people(site: Site) -> NDArray[np.float64] | None:
    """(k, 2): where people should be now, or None if nothing is being captured."""
    capture = Capture.objects.filter(site=site, state=Capture.State.RUNNING).first()
    if capture is None:
        return None
    if not capture.taps:
        return np.array(capture.points[:1], np.float64).reshape(-1, 2)
    now = np.clip([time.time() + LEAD], capture.taps[0], capture.taps[-1])
    return positions_along(np.array(capture.path), now)
