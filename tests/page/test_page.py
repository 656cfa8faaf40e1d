"""The page as a user meets it, in headless Chromium."""

from collections.abc import Callable
from pathlib import Path

from browser import resize
from selenium.webdriver import ActionChains, Chrome, Keys
from selenium.webdriver.common.by import By

Show = Callable[..., Path]

SHARED_GPUS = {
    "nodes": [{"name": "a", "resources": {"CPU": 8, "GPU": 3}}],
    "steps": [
        {"op": "placement_group", "name": "pg", "bundles": [{"GPU": 1}]},
        {"op": "actor", "name": "inside", "num_cpus": 0, "num_gpus": 0.25, "placement_group": "pg"},
        {"op": "placement_group", "name": "other", "bundles": [{"GPU": 0.5}]},
        {"op": "actor", "name": "outside", "num_gpus": 0.5},
        {"op": "placement_group", "name": "late", "bundles": [{"GPU": 2}]},
    ],
}
LARGE = {
    "nodes": [{"name": "n", "count": 1000, "resources": {"CPU": 32, "GPU": 8}}],
    "steps": [
        {"op": "train", "name": "t", "version": 2, "num_workers": 2000, "use_gpu": True},
        *({"op": "actor", "name": f"w{step}", "num_gpus": 0.5} for step in range(100)),
    ],
}


def texts(browser: Chrome, selector: str, field: str = "textContent") -> list[str]:
    script = "return [...document.querySelectorAll(arguments[0])].map((e) => e[arguments[1]])"
    found: list[str] = browser.execute_script(script, selector, field)
    return found


def press(browser: Chrome, *keys: str) -> None:
    ActionChains(browser).send_keys(*keys).perform()


def tab_to(browser: Chrome, selector: str) -> None:
    for _ in range(40):
        press(browser, Keys.TAB)
        if browser.execute_script("return document.activeElement.matches(arguments[0])", selector):
            return
    raise AssertionError(f"Tab never reaches {selector}")


def test_each_gpu_shows_its_shares_in_the_colours_of_groups(browser: Chrome, show: Show) -> None:
    show("run", scenarios=[SHARED_GPUS])
    assert texts(browser, ".tile", "ariaLabel") == [
        "GPU 0: 0.25 held by inside; 0.75 reserved by pg, unused",
        "GPU 1: 0.5 reserved by other, unused; 0.5 held by outside",
        "GPU 2: free",
    ]
    inside, spare = browser.find_elements(By.CSS_SELECTOR, ".tile .share")[:2]
    assert 2.5 < spare.size["height"] / inside.size["height"] < 3.5
    bundles = browser.find_elements(By.CSS_SELECTOR, ".bundle")
    first, second = (bundle.value_of_css_property("border-left-color") for bundle in bundles)
    assert inside.value_of_css_property("background-color") == first != second


def test_what_waits_has_its_diagnosis_and_fix(browser: Chrome, show: Show) -> None:
    show("run", scenarios=[SHARED_GPUS])
    assert texts(browser, ".waiter b") == ["late"]
    assert texts(browser, ".finding h4")[0] == "late is PENDING: held by others"
    assert "checked: always starts" in texts(browser, ".fix")[0]


def test_a_program_that_hangs_shows_its_lines(browser: Chrome, show: Show) -> None:
    show("check", "programs/overtaken.py", "--budget", "4")
    assert texts(browser, ".run h2") == ["A passing run", "A failing run"]
    assert "driver in ray.get" in texts(browser, ".finding h4")
    assert any("overtaken.py:21" in text for text in texts(browser, ".finding dd"))


def test_a_program_that_starts_shows_where_it_stopped(browser: Chrome, show: Show) -> None:
    cluster = "scenarios/clusters/raycluster.yaml"
    show("run", "programs/train.py", "--stub", "torch", "--cluster", cluster)
    assert texts(browser, ".run h2") == ["A run that starts"]
    assert sum("train.py:17" in text for text in texts(browser, ".finding dd")) == 8


def test_the_slider_goes_back_and_forth_by_keyboard(browser: Chrome, show: Show) -> None:
    show("run", scenarios=[SHARED_GPUS])
    at_end = texts(browser, "#runs", "innerHTML")
    press(browser, Keys.LEFT, Keys.LEFT)
    assert texts(browser, "#position b") == ["create other"]
    assert texts(browser, ".work-name") == ["inside"]
    assert texts(browser, ".waiter") == []
    tab_to(browser, "#slider")
    press(browser, Keys.HOME)
    assert texts(browser, ".bundle") == []
    press(browser, Keys.RIGHT)
    assert texts(browser, ".bundle b") == ["pg[0]"]
    press(browser, Keys.END)
    assert texts(browser, "#runs", "innerHTML") == at_end


def test_a_node_opens_and_closes_by_keyboard(browser: Chrome, show: Show) -> None:
    show("run", scenarios=[SHARED_GPUS])
    tab_to(browser, ".node-name")
    press(browser, Keys.LEFT, Keys.ENTER)
    assert "outsideRUNNING{GPU 0.5, CPU 1}GPU 1 (0.5)" in texts(browser, "dialog[open] tr")
    press(browser, Keys.ESCAPE)
    assert texts(browser, "dialog[open]") == []
    assert browser.switch_to.active_element.text == "a"


def test_sometimes_shows_both_runs_side_by_side(browser: Chrome, show: Show) -> None:
    show("check", "scenarios/frameworks/sometimes/vllm_beside_a_small_model.json")
    passing, failing = browser.find_elements(By.CSS_SELECTOR, ".run")
    assert passing.rect["y"] == failing.rect["y"]
    assert passing.rect["x"] + passing.rect["width"] < failing.rect["x"]
    assert texts(browser, ".pass .node:first-child .tile") == ["r0", "r1", "r2", "r3"]
    assert texts(browser, ".fail .node:first-child .tile") == ["0.5", "r0", "r1", "r2"]
    assert len(texts(browser, ".fail .witness")) == 2
    assert texts(browser, ".pass .witness") == []
    press(browser, Keys.LEFT, Keys.LEFT)
    assert texts(browser, ".rank") == []
    resize(browser, 400, 800)
    assert texts(browser, "html", "scrollWidth") == texts(browser, "html", "clientWidth")


def test_a_run_that_ends_empty_opens_at_its_fullest(browser: Chrome, show: Show) -> None:
    job = {"op": "train", "name": "t", "num_workers": 2, "use_gpu": True, "duration": 60}
    show("run", scenarios=[SHARED_GPUS | {"steps": [job]}])
    assert texts(browser, ".tile") == ["r0", "r1", ""]


def test_nodes_boot_and_die(browser: Chrome, show: Show) -> None:
    nodes = [
        {"name": "head", "resources": {}},
        {"name": "g", "resources": {"GPU": 1}, "max_count": 9},
    ]
    steps = [
        {"op": "actor", "name": "w", "num_cpus": 0, "num_gpus": 1},
        {"op": "advance", "seconds": 100},
        {"op": "kill_node", "name": "g-0"},
    ]
    show("run", scenarios=[{"nodes": nodes, "steps": steps}])
    seen = []
    for _ in range(6):
        seen.append(texts(browser, ".node > header"))
        press(browser, Keys.LEFT)
    assert seen[0] == ["head", "g-0DEAD"]
    assert ["head", "g-0BOOTING"] in seen
    assert seen[-1] == ["head"]


def test_a_host_shows_the_gpu_that_a_race_gives_out_twice(browser: Chrome, show: Show) -> None:
    host = {"name": "box", "gpus": 2, "allocator": "grid_engine", "shuffle": False}
    jobs = {"op": "start_host_job", "name": "j", "host": "box", "gpus": 1, "count": 2}
    show("check", scenarios=[{"hosts": [host], "steps": [jobs]}])
    assert texts(browser, ".fail .host .tile") == ["j[0]j[1]", ""]
    assert len(texts(browser, ".fail .clash")) == 1
    press(browser, Keys.LEFT)
    assert texts(browser, ".clash") == []
    assert any(text.startswith("lock: j[") for text in texts(browser, ".fail .device-name"))


def test_a_gpu_shows_its_id_on_the_machine(browser: Chrome, show: Show) -> None:
    node = {"name": "a", "resources": {"CPU": 1, "GPU": 2}, "env": {"CUDA_VISIBLE_DEVICES": "0,6"}}
    show("run", scenarios=[{"nodes": [node], "steps": [{"op": "job", "name": "j"}]}])
    assert texts(browser, ".device-name") == ["GPU 0", "GPU 1 = 6"]


def test_several_scenarios_open_at_the_first_that_did_not_pass(browser: Chrome, show: Show) -> None:
    good = SHARED_GPUS | {"name": "good", "steps": [{"op": "job", "name": "j"}]}
    page = show("check", scenarios=[good, {"nodse": []}, SHARED_GPUS | {"name": "stuck"}])
    assert texts(browser, "#tally .dim") == ["1 always, 1 bad input, 1 never"]
    assert 'did you mean "nodes"' in texts(browser, ".message")[0]
    assert not browser.find_element(By.ID, "slider").is_displayed()
    tab_to(browser, "#scenario-list")
    press(browser, Keys.DOWN)
    assert texts(browser, "h1") == ["stuck"]
    assert browser.current_url.endswith("#3")
    browser.get(page.as_uri() + "#1")
    assert texts(browser, "h1") == ["good"]


def test_names_stay_text(browser: Chrome, show: Show) -> None:
    name = "</script><img src=x onerror=alert(1)><!--\"'&amp;`$&` 节点"
    steps = [
        {"op": "placement_group", "name": name, "bundles": [{name: 1, "__proto__": 1}]},
        {"op": "actor", "name": "constructor", "num_cpus": 0, "placement_group": name},
        {"op": "task", "name": name + "2", "resources": {name: 5}},
    ]
    node = {"name": name, "resources": {name: 1, "__proto__": 1}}
    scenario = {"name": name, "description": name, "nodes": [node], "steps": steps}
    show("check", scenarios=[scenario, {name: 1}])
    for selector in ("h1", ".description", ".node-name", ".group", ".resource"):
        assert name in texts(browser, selector)
    assert texts(browser, ".waiter b") == [name + "2"]
    browser.find_element(By.CSS_SELECTOR, ".node-name").click()
    assert texts(browser, "dialog h2") == [name]
    assert texts(browser, "img") == []


def test_a_thousand_nodes_are_paged_mapped_and_searched(browser: Chrome, show: Show) -> None:
    page = show("run", scenarios=[LARGE])
    assert page.stat().st_size < 1_000_000
    assert len(texts(browser, "main *", "tagName")) < 5000
    assert texts(browser, ".pager .dim") == ["1\N{EN DASH}24 of 1,000 nodes"]
    tab_to(browser, "[data-key=Next]")
    press(browser, Keys.ENTER, Keys.ENTER)
    assert texts(browser, ".node-name")[0] == "n-48"
    browser.find_element(By.CSS_SELECTOR, ".overview").click()
    assert 400 < int(browser.switch_to.active_element.text.removeprefix("n-")) < 600

    press(browser, "/", "n-99")
    assert texts(browser, ".node-name") == ["n-99"]
    press(browser, Keys.BACKSPACE * 4, "rank 1999")
    assert texts(browser, ".tile")[-1] == "r1999"
    press(browser, Keys.BACKSPACE * 9, "t.pg")
    assert texts(browser, ".pager .dim")[0].endswith("250 found among 1,000 nodes")


def test_every_step_of_every_shipped_scenario_draws(browser: Chrome, show: Show) -> None:
    show("check", "--no-fixes", "scenarios")
    drawn = browser.execute_script("""
      const [list, slider] = ["scenario-list", "slider"].map((id) => document.getElementById(id));
      return [...list.options].map((_, at) => {
        list.selectedIndex = at;
        list.dispatchEvent(new Event("change"));
        let text = "";
        for (let stop = 0; stop <= slider.max; stop += 1) {
          slider.value = stop;
          slider.dispatchEvent(new Event("input"));
          text += document.querySelector("main").outerHTML;
        }
        return text.includes("node-name") && !/undefined|NaN|\\[object/.test(text);
      });""")
    assert len(drawn) > 40
    assert all(drawn)
