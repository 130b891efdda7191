from contextlib import suppress

from rest_framework.request import Request
from rest_framework.response import Response

from sites.errors import Conflict
from sites.rest.views import SiteView

from .pictures import describe_view
from .runner import FailedDictionary, Runner
from .serializers import StateSerializer, ViewSerializer
from .state import describe, live_state


class StateView(SiteView):
    serializer_class = StateSerializer

    def get(self, request: Request, site: str) -> Response:
        """Who is where now. `/ws/sites/{site}/` sends the same whenever it changes."""
        return Response(describe(live_state(self.site)))


class PicturesView(SiteView):
    serializer_class = ViewSerializer

    def get(self, request: Request, site: str) -> Response:
        """The heat and link pictures of the newest frame. The socket adds them with `?view=1`."""
        live = live_state(self.site)
        with suppress(FailedDictionary):
            if live.frames and (pipeline := Runner(self.site.pk).current(live)):
                return Response(describe_view(pipeline))
        raise Conflict("no frame has been located with the active dictionary")
