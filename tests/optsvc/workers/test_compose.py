"""The commands and environment of docker-compose.yml, as processes. No container is started."""

import base64
import re
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from optsvc.storage.store import Store
from tests.optsvc.cli import started, wait_for
from tests.optsvc.dashboard.test_dashboard import ask
from tests.optsvc.studies import dam_study, open_study

ROOT = Path(__file__).parents[3]


def services(**variables):
    def fill(match):
        name, kind, fallback = match.groups()
        return variables[name] if kind == "?" else variables.get(name, fallback)

    text = (ROOT / "docker-compose.yml").read_text(encoding="utf-8")
    return yaml.safe_load(re.sub(r"\$\{(\w+):([?-])([^}]*)\}", fill, text))["services"]


def test_no_default_password_open_port_or_root():
    passwords = {"POSTGRES_PASSWORD": "a", "OPTSVC_DASHBOARD_PASSWORD": "b"}
    for name in passwords:
        with pytest.raises(KeyError):
            services(**{name: "only one"})
    stack = services(**passwords)
    ports = [port for service in stack.values() for port in service.get("ports", [])]
    assert ports == ["127.0.0.1:5432:5432", "127.0.0.1:8080:8080"]
    assert stack["database"]["user"] == "postgres"
    assert "\nUSER optsvc\n" in (ROOT / "Dockerfile").read_text(encoding="utf-8")


def test_the_other_deployments_fit_the_image_and_the_stack():
    def read(name):
        return yaml.safe_load((ROOT / "deploy" / name).read_bytes())

    stack = services(POSTGRES_PASSWORD="a", OPTSVC_DASHBOARD_PASSWORD="b")
    assert read("compose-gpu.yml")["services"].keys() <= stack.keys()
    pod = read("kubernetes.yaml")["spec"]["template"]["spec"]
    [worker] = pod["containers"]
    assert worker["args"] == stack["worker"]["command"]
    from_secrets = {variable["name"] for variable in worker["env"] if "valueFrom" in variable}
    assert from_secrets == {"OPTSVC_STORAGE", "PGPASSWORD"}
    user = pod["securityContext"]["runAsUser"]
    assert f"--uid {user} " in (ROOT / "Dockerfile").read_text(encoding="utf-8")


def test_the_services_run_a_study(postgres, small_dam, tmp_path):
    url = postgres.new_database()
    stack = services(POSTGRES_PASSWORD=postgres.password, OPTSVC_DASHBOARD_PASSWORD="look")

    def start(name, *more):
        env = {key: str(value) for key, value in stack[name]["environment"].items()}
        env["OPTSVC_STORAGE"] = env["OPTSVC_STORAGE"].replace("database/optsvc", url.split("@")[1])
        return running.enter_context(started(*stack[name]["command"], *more, cwd=tmp_path, env=env))

    with ExitStack() as running:
        dashboard = start("dashboard", "--host", "127.0.0.1", "--port", 0)
        workers = [start("worker"), start("worker")]
        port = int(wait_for(lambda: re.search(r":(\d+)/\n", dashboard.output()))[1])
        db = Store(url)
        study = open_study(db, dam_study(small_dam))
        wait_for(lambda: db.progress()[0].is_over and len(db.live_workers()) == 2)
        login = "Basic " + base64.b64encode(b":look").decode()
        assert ask(port, "GET", f"/api/studies/{study.study_id}") == 401
        assert ask(port, "GET", f"/api/studies/{study.study_id}", Authorization=login) == 200
        for worker in workers:
            worker.terminate()
            worker.wait()
    assert db.progress()[0].complete == 4
    assert not db.live_workers()
