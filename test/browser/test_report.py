"""The report, as a person uses it."""

import csv
import io
import re
from pathlib import Path

import pytest
from PIL import Image
from pytest import approx

from support import joint, link, torquelab, urdf, write
from torquelab.scenario.document import yaml_text


def opened(page, folder):
    page.goto(Path(folder, "report.html").resolve().as_uri())


def plot_of(page, title, number=0):
    section = page.locator("details", has=page.get_by_role("heading", name=title, exact=True))
    if section.get_attribute("open") is None:
        section.locator("summary").click()
    section.scroll_into_view_if_needed()
    (plot := section.locator(".plot").nth(number)).scroll_into_view_if_needed()
    page.wait_for_function("plot => plot.matches('.drawn')", arg=plot.element_handle())
    return plot


def place_of(plot, time):
    """Return the point on the screen, halfway up a plot."""
    box, (start, end) = plot.locator(".nsewdrag").first.bounding_box(), span_of(plot, "x")
    return box["x"] + box["width"] * (time - start) / (end - start), box["y"] + box["height"] / 2


def span_of(plot, axis):
    return plot.evaluate(f"plot => plot.layout.{axis}axis.range")


def test_zooming_past_an_impact_shows_the_force_and_the_cursor_reads_it(page):
    torquelab("run", "ur5e_wipe", "--out", "out")
    opened(page, "out")
    assert page.locator(".verdict.good").inner_text() == "wipe: finished; no symptoms."
    force = plot_of(page, "Force of wipe", 1)
    assert span_of(force, "y")[0] < -50
    page.mouse.move(*place_of(force, 4))
    page.mouse.down()
    page.mouse.move(*place_of(force, 6), steps=4)
    page.mouse.up()
    page.wait_for_function("plot => plot.layout.yaxis.range[0] > -12", arg=force.element_handle())
    assert span_of(plot_of(page, "Energy"), "x") == approx([4, 6], abs=0.03)

    force.scroll_into_view_if_needed()
    page.mouse.move(*place_of(force, 5), steps=3)
    reading = force.locator(".hoverlayer").get_by_text(re.compile("^z :")).text_content()
    assert float(reading[3:].replace("−", "-")) == approx(-10, abs=0.3)

    force.locator(".infolayer .traces", has_text=re.compile("^z$")).click()
    page.wait_for_function("plot => plot.layout.yaxis.range[0] > -6", arg=force.element_handle())
    assert force.locator(".scatterlayer .trace").count() == 2
    page.mouse.dblclick(*place_of(force, 5), delay=50)
    page.wait_for_function("plot => plot.layout.xaxis.range[1] == 8", arg=force.element_handle())


def test_a_walk_opens_with_its_gait_and_marks_its_events(page):
    torquelab(
        "run",
        "quadruped_walk",
        "--set",
        "duration=2",
        "--set",
        "events=[{at: 0.5, switch: walk}]",
        "--out",
        "out",
    )
    opened(page, "out")
    assert {"Gait", "Base velocity", "Base attitude"} <= set(
        page.locator("details[open] h2").all_inner_texts()
    )
    gait = plot_of(page, "Gait")
    assert gait.locator(".ytick").count() == 4 and gait.locator(".js-line").count() >= 12
    strip = gait.locator(".draglayer .xy2 .nsewdrag").bounding_box()
    page.mouse.move(place_of(gait, 0.5)[0], strip["y"] + strip["height"] / 2, steps=3)
    gait.locator(".hoverlayer").get_by_text("switch: walk").wait_for()


def test_users_names_stay_text(page):
    hostile = '<a href="x">a</a><b>b</b></script><script>alert(1)</script> $x$ &amp; é'
    name = hostile.replace("&", "&amp;").replace("<", "&lt;").replace('"', "&quot;")
    model = urdf('<link name="base"/>', link(name), joint(name, "base", name))
    scenario = write("s.yaml", yaml_text({"robot": {"model": model}, "duration": 0.01}))
    torquelab("run", scenario, "--out", "out")
    opened(page, "out")
    assert plot_of(page, "Joint positions").locator(".legendtext").text_content() == hostile
    plot_of(page, f"Path of {hostile}")


def test_a_sweep_has_a_map_that_the_cursor_reads(page):
    pytest.importorskip("distributed")
    keys = "--vary", "controllers.pd.rate=15,1000", "--vary", "controllers.pd.kd=10,60"
    rows = torquelab(
        "sweep", "pendulum_balance", *keys, "--workers", 1, "--out", "out", "--json"
    ).json
    opened(page, "out")
    assert (
        page.locator(".verdict.doubtful")
        .inner_text()
        .startswith(f"{sum(r['passed'] for r in rows)} of 4 runs")
    )
    plot = plot_of(page, "controllers.pd.kd against controllers.pd.rate")
    box = plot.locator(".nsewdrag").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 4, box["y"] + box["height"] / 4, steps=3)
    plot.locator(".hoverlayer").get_by_text("15, 60: 0").wait_for()
    table = page.locator("table")
    assert table.bounding_box()["width"] <= 1000
    for order in (1, -1):
        table.get_by_role("button", name="peak_effort").click()
        column = table.locator("th").all_inner_texts().index("peak_effort") + 1
        efforts = [*map(float, table.locator(f"td:nth-child({column})").all_inner_texts())]
        expected = sorted(row["peak_effort"] for row in rows)[::order]
        assert efforts == approx(expected, rel=5e-3) and efforts != expected


def test_a_crowded_plot_is_read_anywhere_and_fits_a_phone_in_the_dark(page):
    torquelab("run", "humanoid_walk", "--set", "duration=7", "--out", "out")
    page.emulate_media(color_scheme="dark")
    opened(page, "out")
    efforts = plot_of(page, "Efforts")
    box = efforts.locator(".nsewdrag").first.bounding_box()
    page.mouse.move(box["x"] + 20, box["y"] + 3, steps=3)
    (reading := efforts.locator(".hoverlayer .hovertext")).wait_for()
    name, time, value = re.match(r"(.*)\((.*), (.*)\)", reading.text_content()).groups()
    with open("out/states.csv") as file:
        row = list(csv.DictReader(file))[round(1000 * float(time))]
    assert float(value.replace("−", "-")) == approx(float(row[f"{name}/effort"]), rel=1e-4)
    assert max(Image.open(io.BytesIO(efforts.screenshot())).convert("RGB").getpixel((2, 2))) < 50
    page.set_viewport_size({"width": 390, "height": 800})
    for title, least in (("Efforts", 280), ("Gait", 250)):
        area = plot_of(page, title).locator(".nsewdrag").first
        page.wait_for_function("e => e.getBBox().width < 390", arg=area.element_handle())
        assert area.bounding_box()["width"] > least and area.bounding_box()["height"] > 180
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    bars = plot_of(page, "Gait").evaluate(
        "p => p.data.slice(0, 2).reduce((n, d) => n + d.x.length / 3, 0)"
    )
    assert plot_of(page, "Gait").locator(".js-line").count() == bars > 10
