"""What optuna-dashboard's own pages say is so."""

import json

import optuna_dashboard

from optsvc.dashboard.server import READ_ONLY, open_server
from tests.optsvc.cli import wait_for
from tests.optsvc.dashboard.serving import dashboard, serving, text_at, visited
from tests.optsvc.studies import (
    complete,
    dam_study,
    open_study,
    result,
    states,
    stock,
    take,
    user_study,
)

IN_VIEW = """
    const found = [...document.querySelectorAll(arguments[0])]
        .find(e => e.textContent.startsWith(arguments[1]))
    if (found?.tagName == "TH") scrollBy(0, found.getBoundingClientRect().top - 200)
    const box = found?.getBoundingClientRect()
    return found?.contains(document.elementFromPoint(box.right - 5, box.bottom - 5))
"""


def go(page, path):
    """Within the page, whose script takes seconds to load."""
    script = "history.pushState({}, '', arguments[0]); dispatchEvent(new PopStateEvent('popstate'))"
    page.run(script, f"/dashboard{path}")


def press(page, label):
    path = f'//button[text()="{label}" or @aria-label="{label}"]'
    button = wait_for(lambda: page.driver.find_elements("xpath", path))[-1]
    page.run("document.querySelector('#optsvc p').click(); arguments[0].click()", button)


def refusal(page):
    return wait_for(lambda: page.driver.find_element("css selector", "#optsvc [role=alert]").text)


def rename(page, name):
    wait_for(lambda: not page.driver.find_elements("css selector", "[role=dialog]"))
    press(page, "rename study")
    [field] = wait_for(lambda: page.driver.find_elements("css selector", "[role=dialog] input"))
    field.send_keys(name)
    page.driver.execute_async_script("setTimeout(arguments[0], 600)")  # after the field's own delay
    assert "keeps its id" in page.text
    press(page, "Rename")


def delete(page):
    press(page, "delete study")
    press(page, "Yes")


def test_chromium_sees_a_running_study_and_why_each_write_is_refused(db, small_dam, page):
    file = dam_study(small_dam)
    complete(db, file)
    study = open_study(db, file, trials=9)
    db.attach(take(db, study, "a worker"), {"log": b"<script>document.write('run')</script>"})
    with visited(page, db) as origin:
        page.open(f"{origin}/dashboard")
        assert "Read-only" in page.text
        for write in delete, lambda page: rename(page, "other"):
            write(page)
            assert refusal(page) == f"Refused: {READ_ONLY}"
        page.resize(390)
        assert (
            page.run("return document.querySelector('#optsvc').getBoundingClientRect().right") < 390
        )
        page.resize(1280, 1000)
        go(page, f"/studies/{study.study_id}/trials?numbers=1,4")
        press(page, "Fail Trial")
        assert refusal(page) == f"Refused: {READ_ONLY}"
        for expected in study.name, "Trial 4", "Running", "group", small_dam.roles.points[0]:
            assert expected in page.text
        assert all(url.startswith(origin) for url in page.requests())
        [link] = page.driver.find_elements("link text", "Output and traceback")
        page.open(link.get_attribute("href"))
        assert page.text == "<script>document.write('run')</script>"
    assert states(db.load(study.name).trials) == ["COMPLETE"] * 4 + ["RUNNING"]


def test_chromium_edits_through_the_store_and_follows_a_fresh_start(db, tmp_path, page):
    study = open_study(db, user_study(tmp_path))
    db.beat([("busy", 1, None)])
    lease = take(db, study, "busy")
    with visited(page, db, writable=True) as origin:
        page.open(f"{origin}/dashboard")
        rename(page, "spaced ")
        assert "no space at either end" in refusal(page)
        rename(page, "<b>测点</b>")
        wait_for(lambda: "Renamed the study" in page.text)
        assert db.load("<b>测点</b>").progress.uid == study.uid
        delete(page)
        assert "'<b>测点</b>' is running. 'optsvc stop' it" in refusal(page)
        go(page, f"/studies/{study.study_id}/trials")
        press(page, "Fail Trial")
        wait_for(lambda: "Successfully updated trial" in page.text)
        assert not db.finish(lease, result(lease, 1)) and db.progress()[0].failed == 1

        db.release("busy")
        db.rename(study, study.name)
        wait_for(lambda: study.name in page.text)
        new = complete(db, user_study(tmp_path, 'return trial.suggest_int("new", 0, 9)', trials=2))
        wait_for(lambda: "2 Trials" in page.text)
        assert "Fail" not in page.text and new.progress.uid != study.uid
        assert page.driver.current_url.endswith(f"/studies/{new.progress.study_id}/trials")
        answer = json.loads(text_at(f"{origin}/api/studies/{new.progress.study_id}"))
        assert [each["name"] for each in answer["union_search_space"]] == ["new"]
        go(page, "")
        delete(page)
        wait_for(lambda: "Success to delete" in page.text)
    assert db.progress() == []


def test_a_study_is_answered_as_stock_optuna_dashboard_answers_it(db, tmp_path):
    body = """
    x = trial.suggest_float("x", 0, 1 + trial.number) + trial.suggest_int(f"n{trial.number}", 0, 9)
    trial.set_user_attr("note", x if trial.number else "text")
    trial.report(float("nan"), 0)
    return [float("inf"), x, None][trial.number % 3]
    """
    file = user_study(tmp_path, body, trials=3)
    complete(db, file)
    study = open_study(db, file, trials=9)
    lease, foreign = take(db, study, "a worker"), stock(db, study.name)
    path = f"/api/studies/{study.study_id}"

    def answer(port):
        found = json.loads(text_at(f"http://127.0.0.1:{port}{path}"))
        for trial in (*found["trials"], *found["best_trials"]):
            trial["user_attrs"].sort(key=str)
            del trial["note"]
        return found | {"union_user_attrs": sorted(found["union_user_attrs"], key=str)}

    with dashboard(db) as ours:
        for change in (
            lambda: foreign.tell(foreign.ask(), 7),
            lambda: db.finish(lease, result(lease, 2)),
        ):
            change()
            plain = open_server(db, "127.0.0.1", 0, None, False)
            plain.set_app(optuna_dashboard.wsgi(db.optuna_storage()))
            with serving(plain) as theirs:
                assert answer(ours) == answer(theirs)


def test_generation_group_and_a_broken_constraint_are_in_view(sqlite, tmp_path, page):
    body = """
    values = [trial.suggest_float(f"a_long_parameter_{n}", 0, 1) for n in range(6)]
    trial.set_user_attr("remark", "a long one " * 20)
    trial.set_constraint("size", 0.5 if trial.number else 0)
    for step in range(9):
        trial.report(step, step)
    return -trial.number
    """
    study = complete(sqlite, user_study(tmp_path, body, trials=8, population_size=4)).progress
    with visited(page, sqlite) as origin:
        answer = json.loads(text_at(f"{origin}/api/studies/{study.study_id}"))
        assert [trial["number"] for trial in answer["best_trials"]] == [0]
        page.resize(1280, 600)
        page.open(f"{origin}/dashboard/studies/{study.study_id}/trials?numbers=7")
        wait_for(lambda: "generation" in page.text)
        for line in "infeasible size by 0.5", "generation 1", "group ex":
            assert page.run(IN_VIEW, "main p", line)
        assert "Best Trial\nNote" not in page.text
        go(page, f"/studies/{study.study_id}/smartSelection")
        wait_for(lambda: "UserAttribute generation" in page.text)
        for header in "UserAttribute generation", "UserAttribute group":
            assert page.run(IN_VIEW, "th", header)


def test_the_csv_of_a_study_holds_no_formula(sqlite, tmp_path):
    stored = complete(sqlite, user_study(tmp_path, 'trial.set_user_attr("u", "=2+2")\nreturn -1'))
    with dashboard(sqlite) as port:
        text = text_at(f"http://127.0.0.1:{port}/csv/{stored.progress.study_id}")
    assert text.count(",'=2+2") == text.count(",-1.0,") == 5
