import re
import subprocess
import sys
from pathlib import Path

GUIDE = Path(__file__).parents[2] / "docs" / "api.md"


def test_the_guides_examples_run_against_the_demo(stack):
    stack.start("--demo")
    token = stack.run("create_token", "ann", "--site", "demo", "--role", "admin")
    code = "\n".join(re.findall(r"```python\n(.*?)```", GUIDE.read_text(), re.DOTALL))
    env = stack.env | {"DFLWEB_URL": stack.url, "DFLWEB_TOKEN": token}
    done = subprocess.run(
        [sys.executable, "-c", code], env=env, capture_output=True, text=True, timeout=240
    )
    assert done.returncode == 0, done.stderr
    assert "somebody at" in done.stdout
    assert done.stdout.endswith("1 repeated\n")
