"""What a capture asks of the people on a site, so that a simulated one can comply."""

import numpy as np
from numpy.typing import NDArray

from sites.models import Site


def directed_people(site: Site) -> NDArray[np.float64] | None:
    """(k, 2): where people should be now, or None if nothing is being captured."""
    return None
