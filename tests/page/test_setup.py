"""The first step with Home Assistant, on what it would have said. tests/home_assistant has it with a real one."""

from playwright.sync_api import expect

from pirtrack.drafting.inventory import inventory_from_names
from pirtrack.readings import Event
from pirtrack.server.page import setup_routes

SENSORS = ["binary_sensor.hall_motion", "binary_sensor.den_motion"]


def test_answers_outlast_a_reload(page, press, serve, monkeypatch):
    events = [Event(1.8e9 + 60 * n + 50 * off, SENSORS[n % 2], not off) for n in range(60) for off in range(2)]
    home = setup_routes._Home("Home", inventory_from_names(SENSORS), events, events[-1].time)
    monkeypatch.setattr(setup_routes, "_read", lambda service: home)
    served = serve(None)
    page.goto(f"{served.url}/#setup")
    page.get_by_label("People", exact=True).fill("3")
    page.keyboard.press("Enter")
    page.get_by_label(SENSORS[1]).select_option("Not used")
    expect(page.locator(".title")).to_contain_text("and 1 sensor.")
    page.reload()
    expect(page.get_by_label("People", exact=True)).to_have_value("3")
    expect(page.locator(".setup-strip").first).to_be_visible()
    press("Start tracking")
    expect(page.locator("#site-name")).to_have_text("Home")
    assert (served.site.residents, len(served.site.sensors)) == (3, 1)
