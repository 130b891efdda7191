from django.db import connection
from django.test.utils import CaptureQueriesContext

from sites.models import User
from tests.access.roles import NEEDS
from tests.support.estate import grow
from tests.support.furnished import furnished_site
from tests.support.urls import URLS, url_of

WHOLE_SITE = {"api:export", "api:export-dictionary"}


def test_no_page_or_list_asks_more_of_the_database_as_the_installation_grows(client, db):
    site, _, ids = furnished_site("yard")
    owner = User.objects.create_superuser("root")
    client.force_login(owner, "django.contrib.auth.backends.ModelBackend")
    names = [name for name in URLS if NEEDS[name]["read"] != "anybody" and name not in WHOLE_SITE]

    def counts():
        found = {}
        for name in names:
            with CaptureQueriesContext(connection) as queries:
                assert client.get(url_of(name, "yard", ids)).status_code < 500
            found[name] = len(queries)
        return found

    grow(site, sites=1, incidents=2, minutes=1, rows=1)
    few = counts()
    grow(site, sites=4, incidents=30, minutes=5, rows=4)
    assert {name: (few[name], n) for name, n in counts().items() if n > few[name]} == {}
