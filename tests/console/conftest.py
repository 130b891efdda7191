import pytest

from tests.support.stack import Stack

SESSIONS = """
from django.test import Client
from sites.models import User
for user in User.objects.all():
    client = Client()
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    print("session", user.username, client.session.session_key)
"""


class Server(Stack):
    """A web process whose users are signed in already."""

    def seed(self, code):
        """Run some code, and return the lines that it printed."""
        lines = self.python(code + SESSIONS).splitlines()
        self.sessions = dict(line.split()[1:] for line in lines if line.startswith("session "))
        return lines

    def visit(self, page, user, path):
        cookie = {"name": "dflweb_session", "value": self.sessions[user], "url": self.url}
        page.context.add_cookies([cookie])
        page.goto(self.url + path)
        return page


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("console")) as installation:
        yield installation
