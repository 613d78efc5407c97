import contextlib
import io
import json
import re
import shutil
import urllib.error
import urllib.request

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from microduck_bringup.dashboard.gate import TOKEN_VARIABLE, Gate
from microduck_bringup.dashboard.server import DashboardServer
from microduck_core.errors import InputError

CHROMIUM = (
    shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
)


def status_of(url, **headers):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(urllib.request.Request(url, headers=headers)) as response:
            return response.status, response.headers
    except urllib.error.HTTPError as error:
        return error.code, error.headers


def test_only_our_own_page_reaches_the_controls():
    server = DashboardServer("127.0.0.1", 0, view_port=0)
    origin = server.url.rstrip("/")
    control = origin.replace("http", "ws") + "/control"
    for other in ("http://elsewhere.test", "http://127.0.0.1:1", "null", None):
        with pytest.raises(InvalidStatus, match="403"):
            connect(control, origin=other, proxy=None)
    assert status_of(server.url, Host="rebound.test")[0] == 403
    assert "frame-ancestors 'self'" in status_of(server.url)[1]["Content-Security-Policy"]
    with connect(control, origin=origin, proxy=None) as page:
        page.send("ours")
        assert server.requests.get(timeout=30)[0] == "ours"


def test_beyond_loopback_nothing_is_served_without_the_token(monkeypatch):
    assert (Gate("127.0.0.1").token, len(Gate("0.0.0.0").token) > 20) == ("", True)
    monkeypatch.setenv(TOKEN_VARIABLE, "quack")
    with pytest.raises(InputError, match="12 characters"):
        Gate("0.0.0.0")
    monkeypatch.setenv(TOKEN_VARIABLE, "a long; dück+token")
    url = DashboardServer("127.0.0.1", 0, view_port=0).url
    origin = url.partition("/?")[0]
    assert [status_of(origin + path)[0] for path in ("/", "/page.js", "/view/", "/?token=x")] == [
        403
    ] * 4
    control = origin.replace("http", "ws") + "/control"
    with pytest.raises(InvalidStatus, match="403"):
        connect(control, origin=origin, proxy=None)
    cookie = status_of(url)[1]["Set-Cookie"].partition(";")[0]
    assert status_of(origin + "/page.js", Cookie=f"other=1; {cookie}")[0] == 200
    connect(control, origin=origin, additional_headers={"Cookie": cookie}, proxy=None).close()


def yellow_pixels(page):
    red, green, blue = np.moveaxis(
        np.array(Image.open(io.BytesIO(page.locator("#view").screenshot())).convert("RGB"), int),
        2,
        0,
    )
    return int(((red > blue + 60) & (green > blue + 40)).sum())


@pytest.mark.skipif(CHROMIUM is None, reason="the page is tested in Chromium: install it")
def test_the_page_shows_the_duck_drives_it_and_closing_it_stops_the_walk(up, probe):
    process = up("--dashboard", "--dashboard-address", "127.0.0.1:0")
    probe.wait_for(lambda: "the dashboard is at" in process.log.read_text(), "its address")
    url, asked, errors = re.search(r"http://\S+", process.log.read_text())[0], [], []
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--enable-unsafe-swiftshader"]
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)

        def open_page():
            page = browser.new_page(viewport={"width": 360, "height": 640})
            page.set_default_timeout(60_000)
            page.on("request", lambda request: asked.append(request.url))
            page.on("pageerror", errors.append)
            page.goto(url)
            return page

        with contextlib.closing(open_page()) as page:
            page.wait_for_selector("#state.holding")
            page.wait_for_selector("#battery:has-text('7.')")
            page.wait_for_selector("#servos tr:has-text('left_knee'):has-text('25.')")
            page.click("#enable")
            probe.wait_for(lambda: yellow_pixels(page) > 500, "duck in the view")
            page.wait_for_selector("#state.running")
            page.keyboard.down("w")
            probe.wait_for_travel(0.15)
        probe.wait_until_still()

        page = open_page()
        page.wait_for_selector("#state.running")
        page.mouse.wheel(0, 2000)
        box = page.locator("#estop").bounding_box()
        assert (box["y"] >= 0, box["height"] > 60, box["x"] + box["width"] <= 360) == (True,) * 3
        page.click("#estop")
        page.wait_for_selector("#reason:has-text('emergency stop')")
        browser.close()
    assert not errors
    assert all(each.startswith((url, "blob:", "data:")) for each in asked)
    with connect(url.replace("http", "ws") + "control", origin=url[:-1], proxy=None) as socket:
        socket.send('{"twist": [NaN, 0, 0]}')
        assert "not understood" in next(n["reply"] for n in map(json.loads, socket) if "reply" in n)
