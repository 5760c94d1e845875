"""The operator's page in real Chromium, and the routes for monitoring, on a real table."""

import zipfile

from prometheus_client.parser import text_string_to_metric_families

from shieldwall import Source
from shieldwall_web._facade import Role
from support.browser import PHONE, chromium, open_page
from support.gateway import gateway
from support.processes import shieldwall, wait_for

NAME = '<b>"a"\\'


def codes(web):
    """A busy machine may make the tick slow or the disk full, which these tests leave aside."""
    problems = web.http.get("/healthz").json()["problems"]
    return {problem["code"] for problem in problems} - {"slow_tick", "disk_full"}


def test_every_check_reports_a_dead_sensor_and_then_a_dead_server(processes):
    server, sensor = processes.start("server"), processes.start("sensor")
    processes.wait_for_status(lambda status: status["sources"])
    with gateway(processes.port) as web, Source(NAME, port=processes.port) as script:
        script.send()
        processes.wait_for_status(lambda status: len(status["sources"]) == 2)
        wait_for(lambda: not codes(web), "a healthy table")
        sensor.kill()
        wait_for(lambda: codes(web) == {"source_gone"}, "the sensor to be missed")
        assert web.http.get("/healthz").status_code == 503
        check = shieldwall("status", "--check", "--port", processes.port)
        assert (check.returncode, "demo has sent nothing" in check.stdout) == (1, True)
        families = text_string_to_metric_families(web.http.get("/metrics").text)
        metrics = {family.name: family.samples for family in families}
        assert metrics["shieldwall_healthy"][0].value == 0
        assert [each.labels for each in metrics["shieldwall_source_hertz"]] == [{"source": NAME}]
        server.kill()
        wait_for(lambda: codes(web) == {"server_down"}, "the server to be missed")


def test_only_an_operator_may_use_the_operators_routes_and_not_to_run_a_file(processes, key):
    with gateway(processes.port) as web:

        def post(token, path="command", **command):
            headers = {"authorization": f"Bearer {token}"}
            return web.http.post(f"/operator/{path}", json=command, headers=headers)

        player = {"authorization": f"Bearer {web.invite(Role.PLAY)}"}
        for path in "", "/status", "/report", "/usage", "/cameras/0", "/canvas", "/canvases":
            assert web.http.get(f"/operator{path}", headers=player).status_code == 401
        assert post(web.invite(Role.PLAY), name="table.restart").status_code == 401
        assert post(web.invite(Role.WATCH), "mark").status_code == 401
        assert post(key.secret.hex(), name="stop").status_code == 400
        assert "installed app" in post(key.secret.hex(), name="app", value="/tmp/a.py").text


def test_a_download_that_takes_too_long_is_given_up_in_plain_words(processes, key, monkeypatch):
    monkeypatch.setattr("shieldwall_web._operator.routes._PROGRAM_SECONDS", 0.001)
    with gateway(processes.port) as web:
        headers = {"authorization": f"Bearer {key.secret.hex()}"}
        assert web.http.post("/operator/mark", headers=headers).text.startswith("this took over")


def test_an_operator_sees_and_controls_the_table_from_a_phone(processes, key, tmp_path):
    processes.start("server", "--journal", "--app", "sketch")
    processes.start("sensor", "--journal")
    processes.wait_for_status(lambda status: status["sources"])
    with (
        gateway(processes.port) as web,
        Source(NAME, port=processes.port) as script,
        chromium() as browser,
        open_page(browser, f"{web.url}operator", PHONE) as page,
    ):
        script.send()
        page.fill("#secret", key.secret.hex())
        page.click("button")
        page.locator("#sources td").get_by_text(NAME, exact=True).wait_for()
        page.locator("#cameras img").wait_for()
        with page.expect_download() as canvas:
            page.click("#svg")
        assert "<svg" in canvas.value.path().read_text()
        assert canvas.value.suggested_filename == "current.svg"
        wait_for(lambda: page.input_value("#app") == "sketch", "the running app to be selected")
        page.select_option("#app", "stack:tower")
        page.click("#switch")
        page.click("#lock")
        page.fill("#volume", "0.25")
        wanted = {"app": "stack", "scene": "tower", "launcher_locked": True, "volume": 0.25}
        processes.wait_for_status(lambda status: wanted.items() <= status.items())
        with page.expect_download() as mark:
            page.click("#mark")
        assert "input.mcap" in zipfile.ZipFile(mark.value.path()).namelist()
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]
