import json

import numpy as np
from playwright.sync_api import expect

from ingest.formats.folder import write_folder
from locator.lab import charts
from locator.models import Job
from tests.support.browser import PHONE
from tests.support.rooms import yard_survey
from tests.support.sites import make_site, member, run_jobs

URL = "/sites/yard/lab/"
FORM = {"methods": ["knn"], "snr": "clean", "noise_on": "both", "input": "be", "reference": "be"}
SIGN_IN = """
from django.test import Client
from sites.models import User
client = Client()
user = User.objects.create_superuser("ada")
client.force_login(user, "django.contrib.auth.backends.ModelBackend")
print(client.session.session_key)
"""


def test_the_form_names_what_is_wrong_and_keeps_what_was_typed(signed_in):
    text = signed_in("operator").post(URL, FORM | {"snr": "5, <loud>"}).content.decode()
    assert "must be a number from -60 to 100" in text and 'value="5, &lt;loud&gt;"' in text
    assert not Job.objects.exists()


def test_a_site_without_standing_trials_is_told_what_it_needs(site, signed_in):
    site.trials.filter(kind="standing").update(enabled=False)
    text = signed_in("admin").get(URL).content.decode()
    assert "two or more cells; this site has 0" in text and "Run benchmark" not in text


def test_viewers_read_operators_delete_and_outsiders_see_nothing(signed_in, client):
    url = signed_in("operator").post(URL, FORM | {"variants": "knn:neighbours=1"}).url
    assert client.get(f"{url}rows.csv").status_code == 404
    run_jobs()

    signed_in("viewer")
    assert b"knn:neighbours=1" in client.get(f"{url}?row=nonsense").content
    assert client.post(URL, FORM).status_code == client.post(f"{url}delete/").status_code == 403

    outsider = member(make_site("other", False), "admin")
    client.force_login(outsider, "django.contrib.auth.backends.ModelBackend")
    for address in (URL, url, f"{url}results.json", url.replace("yard", "other")):
        assert client.get(address).status_code == 404

    assert signed_in("operator").post(f"{url}delete/").url == URL
    assert not Job.objects.exists()


def test_the_charts_put_mistakes_where_they_happened():
    cells = np.array([[0.0, 0], [0, 2]])
    row = {
        "confusion": [[0, 0, 2], [0, 1, 2], [1, 1, 4]],
        "cell_accuracy": [0.5, 1],
        "node_ids": [],
    }
    south, north = charts.cell_map(row, cells, [{"id": "a", "x": 1, "y": 1}])["cells"]
    assert south["y"] > north["y"] and (south["level"], north["level"]) == (1, 4)
    [mistake] = [e for e in charts.confusion_chart(row, cells)["entries"] if not e["right"]]
    assert (mistake["x"], mistake["y"]) == (charts.SIDE / 2, 0)
    # Three quarters of the height at no error, and all of it at 2 m, the right-hand end.
    assert charts.error_chart(row, cells)["path"].endswith("V65.0H390.0V10.0H390")


def test_a_benchmark_runs_from_the_page_on_a_real_worker(stack, new_page, tmp_path):
    write_folder(tmp_path / "yard", yard_survey())
    stack.run("import_site", tmp_path / "yard", "--site", "yard")
    cookie = stack.python(SIGN_IN)
    stack.start()
    page = new_page(**PHONE)
    page.context.add_cookies([{"name": "dflweb_session", "value": cookie, "url": stack.url}])

    page.goto(stack.url + URL)
    for label in ("ISCPO", "OMP", "SVM"):
        page.get_by_label(label, exact=True).uncheck()
    page.get_by_label("SNR", exact=True).fill("clean, -15")
    page.get_by_label("Repeats").fill("2")
    page.get_by_role("button", name="Run benchmark").click()
    expect(page.locator(".lab-series circle")).to_have_count(4)
    expect(page.locator(".lab-map rect")).to_have_count(6)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    page.get_by_role("link", name="knn", exact=True).first.click()
    expect(page.locator("#row")).to_have_text("knn, clean: 100.0 % right")
    with page.expect_download() as download:
        page.get_by_role("link", name="JSON").click()
    assert len(json.loads(download.value.path().read_text())["rows"]) == 4
