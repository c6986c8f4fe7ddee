import numpy as np
from playwright.sync_api import expect

from benchmarks._live import Server
from pirtrack import Readings, Signal


def test_channels_are_graded_before_there_is_a_site(page, press, recording, tmp_path):
    times = np.arange(0, 3000, 0.04)
    stirs = np.sin(6 * times) * (times % 12 < 1.1)  # too seldom to count as noise, whenever the test begins
    channels = {"<b>good": 512 + 400 * stirs, "floating": 400 + 200 * stirs, "weak": 512 + 5 * np.sin(times)}
    replay = recording(Readings({id: Signal(times, values.round()) for id, values in channels.items()}))
    with Server(tmp_path, "home.toml", "--replay", replay, "--speed", 4) as server:
        page.goto(f"{server.url}/#wave")
        cards = page.locator(".sensor-card")
        expect(cards).to_have_count(3)
        press("Start")
        expect(page.get_by_role("button", name="Test again")).to_be_visible()
        while page.get_by_text("was interrupted").count():  # a busy machine may hold the browser up
            press("Test again")
            expect(page.get_by_role("button", name="Test again")).to_be_visible()
        expect(page.locator(".figure")).to_contain_text("1 of 3 channels good")
        expect(cards).to_contain_text(["<b>goodGood", "It repeats <b>good", "Too weak"])
