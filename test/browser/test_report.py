"""report.html in headless Chromium."""

import json
import os
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright
from processes import format_set_flags

SMALL_BUDGET = "generations=1 population=2 finals.builtin_episodes=16 report.builtin_episodes=32"
SPECIAL_NAME = "</script><img src=x onerror=alert(1)> \"a\" 'b' <!-- =1"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
        yield playwright.chromium.launch(executable_path=os.environ["ESMAC_CHROMIUM"], args=quiet)


@pytest.fixture
def open_page(lab, browser):
    """Fails the test on any console message, error, dialog, or request for another file."""
    page, problems, opened = browser.new_page(viewport={"width": 1240, "height": 1400}, offline=True), [], []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda event_data: problems.append(str(event_data)))
    page.on("request", lambda request: request.url.endswith("report.html") or problems.append(request.url))

    def open_page(directory):
        opened.append(lab.directory / directory / "report.html")
        page.goto(opened[-1].as_uri())
        return page

    yield open_page
    page.close()
    assert not problems and all(path.stat().st_size < 2e6 for path in opened)


def write_report(lab, experiment, controller):
    lab.run_esmac(f"evolve {experiment} {format_set_flags(SMALL_BUDGET)} --out run")
    lab.write("run/champion.yaml", controller)
    lab.start_esmac("report run").expect_status(0)


def scrub_to(page, fraction):
    box = page.locator("#scrub").bounding_box()
    page.mouse.click(box["x"] + 8 + fraction * (box["width"] - 16), box["y"] + box["height"] / 2)
    return [robot.bounding_box() for robot in page.locator(".robot").all()], page.locator(".state.active text").first


def test_scrubbing_moves_arm_in_both_views_and_highlights_active_state(lab, open_page):
    write_report(lab, "grab-and-insert", (Path(__file__).parents[1] / "data/grab-and-insert.yaml").read_text())
    page = open_page("run")
    before, state = scrub_to(page, 0)
    assert state.text_content() == "reach"
    after, state = scrub_to(page, 1)
    assert state.text_content() == "seat"
    assert len(before) == 2 and all(item != other for item, other in zip(before, after, strict=True))
    assert len({path.get_attribute("stroke") for path in page.locator(".path").all()}) == 4


def test_replay_moves_wheeled_robot_on_map_and_includes_worst_episodes(lab, open_page):
    lab.write_map()
    write_report(
        lab, "go-to-goal --set worlds=room.yaml", "states: {on: {outputs: {left: {bias: 1}, right: {bias: 2}}}}"
    )
    page = open_page("run")
    titles = page.locator("#episode option").all_text_contents()
    assert [title.startswith("Worst") and "failure" in title for title in titles] == [False] * 3 + [True] * 3
    for index in range(len(titles)):
        page.select_option("#episode", index=index)
        assert scrub_to(page, 0)[0] != scrub_to(page, 1)[0]
    assert page.locator("#views rect").count() > 4
    page.click("#play")
    page.wait_for_function("() => document.getElementById('play').textContent === 'Play'")
    assert page.input_value("#scrub") == page.get_attribute("#scrub", "max")


def test_episode_selector_and_replay_agree_after_back_navigation(lab, open_page):
    write_report(lab, "phototaxis", "states: {on: {outputs: {left: {bias: 1}, right: {bias: 2}}}}")
    (lab.directory / "other").mkdir()
    lab.write("other/report.html", "<p>Another page.</p>")
    page = open_page("run")

    def capture_replay():
        return page.inner_html("#views"), page.text_content("#status")

    page.select_option("#episode", index=4)
    scrub_to(page, 0.5)
    open_page("other").go_back()
    index, frame = page.evaluate("document.getElementById('episode').selectedIndex"), page.input_value("#scrub")
    shown = capture_replay()
    page.select_option("#episode", index=5)
    assert capture_replay() != shown
    page.select_option("#episode", index=index)
    page.fill("#scrub", frame)
    assert capture_replay() == shown


def test_names_are_escaped_in_run_and_study_reports(lab, open_page):
    name = json.dumps(SPECIAL_NAME)
    lab.write("odd.yaml", f"name: {name}\nrobot: {{name: {name}, radius: 0.1, axle: 0.1, max_speed: 1}}")
    write_report(
        lab, "odd.yaml", f"states: {{a: {{transitions: [{{to: {name}, when: steps_in_state > 2}}]}}, {name}: {{}}}}"
    )
    page = open_page("run")
    assert scrub_to(page, 1)[1].text_content() == SPECIAL_NAME == page.text_content("h1")
    assert page.text_content("#status").startswith(SPECIAL_NAME) and page.locator("img").count() == 0

    lab.write("study.yaml", f"seeds: 2\nvariants: {{{name}: {{}}}}\ntests: {{{name}: {{noise: 0}}}}")
    lab.run_esmac(f"compare study.yaml {format_set_flags(SMALL_BUDGET)} --out study")
    page = open_page("study")
    assert page.locator("td").first.text_content() == SPECIAL_NAME and page.locator("img").count() == 0
    page.locator("a").last.click()
    assert "seed 1" in page.text_content(".note")


@pytest.mark.gazebo
def test_scores_of_both_simulators_are_shown_side_by_side(lab, open_page):
    changes = f"{SMALL_BUDGET} finals.gazebo_finalists=1 report.gazebo_episodes=2"
    run = lab.run_esmac(f"evolve insert --simulator staged {format_set_flags(changes)} --out run")
    lab.start_esmac("report run").expect_status(0)
    panels = open_page("run").locator("#scores .panel").all()
    assert [panel.locator("big").last.text_content() for panel in panels] == [
        f"{item['fitness']:.2f}" for item in run["scores"]
    ]
    assert "Gazebo" in panels[1].text_content() and panels[0].bounding_box()["y"] == panels[1].bounding_box()["y"]
