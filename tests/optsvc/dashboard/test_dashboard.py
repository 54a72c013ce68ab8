import base64
import http.client
import json
from urllib.request import Request, urlopen

import pytest

from objectives.errors import InputError
from optsvc.dashboard.server import open_server
from tests.optsvc.dashboard.serving import dashboard
from tests.optsvc.studies import complete, dam_study, open_study, user_study


def ask(port, method, path, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    body = None if method == "GET" else json.dumps({"state": "Complete", "values": [0]})
    connection.request(method, path, body, headers | {"Content-Type": "application/json"})
    return connection.getresponse().status


def test_the_link_to_a_log_is_not_saved_with_a_note(sqlite, tmp_path):
    study = open_study(sqlite, user_study(tmp_path))
    lease, _ = sqlite.claim(study.uid, "a worker")
    sqlite.attach(lease, {"log": b"text"})
    with dashboard(sqlite, writable=True) as port:
        address = f"http://127.0.0.1:{port}/api/studies/{study.study_id}"

        def note():
            return json.load(urlopen(address))["trials"][0]["note"]["body"]

        edited = note() + "mine"
        body = json.dumps({"version": 1, "body": edited}).encode()
        headers = {"Content-Type": "application/json"}
        urlopen(Request(f"{address}/{lease.trial_id}/note", body, headers, method="PUT"))
        assert note() == edited


def test_an_artifact_is_offered_as_a_download_that_no_other_site_can_read(sqlite, tmp_path):
    body = """
        import optsvc
        optsvc.keep_artifact(trial, "pagé.html", b"<script>%d" % trial.number)
        return trial.suggest_float("x", 0, 1)
    """
    study = complete(sqlite, user_study(tmp_path, body, trials=2)).progress
    with dashboard(sqlite) as port:
        origin = f"http://127.0.0.1:{port}"
        assert json.load(urlopen(f"{origin}/api/meta"))["artifact_is_available"]
        trial = json.load(urlopen(f"{origin}/api/studies/{study.study_id}"))["trials"][1]
        [card] = trial["artifacts"]
        path = f"/artifacts/{study.study_id}/{trial['trial_id']}/{card['artifact_id']}"
        answer = urlopen(origin + path)
        assert (card["filename"], answer.read()) == ("pagé.html", b"<script>1")
        assert answer.headers.get_filename() == "pagé.html"
        assert answer.headers["Content-Type"] == "application/octet-stream"
        assert "Access-Control-Allow-Origin" not in answer.headers
        assert ask(port, "GET", path + "00") == 404
    with dashboard(sqlite, "password") as port:
        assert ask(port, "GET", path) == 401


def test_another_address_needs_a_password(sqlite):
    for host in "0.0.0.0", "::", "":
        with pytest.raises(InputError, match="OPTSVC_DASHBOARD_PASSWORD"):
            open_server(sqlite, host, 0, None, False)


def test_the_password_is_checked_and_gives_no_right_to_write(sqlite):
    def login(password):
        return "Basic " + base64.b64encode(f"me:{password}".encode()).decode()

    with dashboard(sqlite, "pä:ss") as port:
        assert ask(port, "GET", "/api/studies") == 401
        for wrong in login("pä"), login(""), "Basic %%%é":
            assert ask(port, "GET", "/api/studies", Authorization=wrong) == 401
        assert ask(port, "GET", "/api/studies", Authorization=login("pä:ss")) == 200
        for path in "/logs/1/0", "/", "/comparisons", "/comparison", "/study", "/optsvc/live.js":
            assert ask(port, "GET", path) == 401
        assert ask(port, "GET", "/logs/1/0", Authorization=login("pä:ss")) == 404
        assert ask(port, "DELETE", "/api/studies/1", Authorization=login("pä:ss")) == 403


def test_another_site_can_neither_read_nor_write(sqlite, tmp_path):
    lease, _ = sqlite.claim(open_study(sqlite, user_study(tmp_path)).uid, "a worker")
    tell = f"/api/trials/{lease.trial_id}/tell"
    with dashboard(sqlite, writable=True) as port:
        for path in "/api/studies", "/":
            assert ask(port, "GET", path, Host="site.invalid") == 403
        assert ask(port, "POST", tell, Origin="http://site.invalid") == 403
        assert ask(port, "POST", tell, Origin=f"http://127.0.0.1:{port}") == 204
        with pytest.raises(InputError, match="cannot listen"):
            open_server(sqlite, "127.0.0.1", port, None, False)


def test_auto_shows_the_best_familys_parameters_and_no_warning(sqlite, small_dam, recwarn):
    file = dam_study(small_dam, model="auto", ranges={"family": ["hst", "hstt", "htt"]}, trials=5)
    stored = complete(sqlite, file)
    with dashboard(sqlite) as port:
        address = f"http://127.0.0.1:{port}/api/studies/{stored.progress.study_id}"
        study = json.load(urlopen(address))
        assert json.load(urlopen(f"{address}/param_importances"))["param_importances"][0]
    first, *others = (each["name"] for each in study["union_search_space"])
    assert first == "family" and {"family", *others} == stored.best.params.keys()
    assert [each["key"] for each in study["union_user_attrs"]] == ["generation", "group", "seconds"]
    assert len(study["trials"][0]["params"]) == len(stored.trials[0].params)
    assert not [each for each in recwarn if "regimes" in str(each.message)]
