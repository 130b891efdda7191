"""The OpenAPI schema is valid, and the real server keeps to it whatever is sent."""

import json
import subprocess
import sys

from django.core.management import call_command

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_schema_conformance"
)
# These would end the run's own access, or have the server contact a generated address.
SPARED = (
    "^(sites_destroy|tokens_(destroy|rotate.*)|channels_(create|update|partial_update|test.*))$"
)


def test_the_schema_has_no_warnings(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    assert "/api/v1/sites/{site}/state/" in (tmp_path / "schema.yaml").read_text()


def test_generated_requests_find_no_server_error_and_no_departure(stack, tmp_path):
    stack.run("prepare")
    made = json.loads(
        stack.python(
            "import json; from tests.support.furnished import *; from sites.models import User\n"
            "from sites.accounts.services import create_token\n"
            "_, radios, ids = furnished_site('yard')\n"
            "token = create_token(User.objects.create_superuser('root'), 't', actor='')[1]\n"
            "print(json.dumps({'user': token, 'gateway': radios.token}))"
        )
    )
    stack.start(command="web")
    (tmp_path / "schemathesis.toml").write_text(
        f"""
        headers = {{ Authorization = "Bearer {made["user"]}" }}
        parameters = {{ "path.site" = "yard", "path.id" = 1, "path.version" = 1 }}
        [[operations]]
        include-path-regex = "^/api/v1/gateway/"
        headers = {{ Authorization = "Bearer {made["gateway"]}" }}
        """
    )
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{stack.url}/api/v1/schema/"]
    options = {
        "checks": CHECKS,
        "exclude-operation-id-regex": SPARED,
        "phases": "fuzzing",
        "max-examples": 8,
        "seed": 1,
        "generation-database": "none",
        "suppress-health-check": "all",
        "request-timeout": 60,
    }
    command += [f"--{name}={value}" for name, value in options.items()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout[-20000:] + done.stderr + stack.log.read_text()[-5000:]
    assert "Traceback" not in stack.log.read_text()
