"""The page as a user meets it, in headless browsers."""

import json
import shlex
import subprocess
from collections.abc import Callable
from pathlib import Path

from browser import resize
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webdriver import WebDriver
from selenium.webdriver.support.wait import WebDriverWait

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

SPLIT_RANKS = {
    "nodes": [{"name": "gpu", "count": 4, "resources": {"CPU": 16, "GPU": 3}}],
    "steps": [
        {"op": "vllm", "name": "llm", "tensor_parallel_size": 4, "pipeline_parallel_size": 3},
        {"op": "expect", "of": "llm.rank", "same_node_blocks": 4},
    ],
}
GOOD = SHARED_GPUS | {"name": "good", "steps": [{"op": "job", "name": "j"}]}


def texts(browser: WebDriver, selector: str, field: str = "textContent") -> list[str]:
    script = "return [...document.querySelectorAll(arguments[0])].map((e) => e[arguments[1]])"
    found: list[str] = browser.execute_script(script, selector, field)
    return found


def wait_for(browser: WebDriver, selector: str, expected: list[str]) -> None:
    WebDriverWait(browser, 20, 0.05).until(lambda _: texts(browser, selector) == expected)


def top_of(browser: WebDriver, selector: str) -> float:
    top: float = browser.find_element(By.CSS_SELECTOR, selector).rect["y"]
    return top


def find(browser: WebDriver, query: str) -> None:
    field = browser.find_element(By.ID, "filter")
    field.send_keys(Keys.CONTROL, "a")
    field.send_keys(query)


def press(browser: WebDriver, *keys: str) -> None:
    ActionChains(browser).send_keys(*keys).perform()


def tab_to(browser: WebDriver, selector: str) -> None:
    for _ in range(40):
        press(browser, Keys.TAB)
        if browser.execute_script("return document.activeElement.matches(arguments[0])", selector):
            return
    raise AssertionError(f"Tab never reaches {selector}")


def test_each_gpu_shows_its_shares_in_the_colours_of_groups(browser: WebDriver, show: Show) -> None:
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


def test_what_waits_has_its_diagnosis_and_fix(browser: WebDriver, show: Show) -> None:
    show("run", scenarios=[SHARED_GPUS])
    assert texts(browser, ".waiter b") == ["late"]
    assert texts(browser, ".finding h4")[0] == "late is PENDING: held by others"
    assert "checked: always starts" in texts(browser, ".fix")[0]


def test_a_program_that_hangs_shows_its_lines(browser: WebDriver, show: Show) -> None:
    show("check", "programs/overtaken.py", "--budget", "4")
    assert texts(browser, ".run h2") == ["A passing run", "A failing run"]
    assert "driver in ray.get" in texts(browser, ".finding h4")
    assert any("overtaken.py:21" in text for text in texts(browser, ".finding dd"))


def test_a_program_that_starts_shows_where_it_stopped(browser: WebDriver, show: Show) -> None:
    cluster = "scenarios/clusters/raycluster.yaml"
    show("run", "programs/train.py", "--stub", "torch", "--cluster", cluster)
    assert texts(browser, ".run h2") == ["A run that starts"]
    assert sum("train.py:17" in text for text in texts(browser, ".finding dd")) == 8


def test_the_slider_goes_back_and_forth_by_keyboard(browser: WebDriver, show: Show) -> None:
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


def test_a_node_opens_and_closes_by_keyboard(browser: WebDriver, show: Show) -> None:
    show("run", scenarios=[SHARED_GPUS])
    tab_to(browser, ".node-name")
    press(browser, Keys.LEFT, Keys.ENTER)
    assert "outsideRUNNING{GPU 0.5, CPU 1}GPU 1 (0.5)" in texts(browser, "dialog[open] tr")
    press(browser, Keys.ESCAPE)
    assert texts(browser, "dialog[open]") == []
    assert browser.switch_to.active_element.text == "a"


def test_sometimes_shows_both_runs_side_by_side(browser: WebDriver, show: Show) -> None:
    show("check", "scenarios/frameworks/sometimes/vllm_beside_a_small_model.json")
    passing, failing = browser.find_elements(By.CSS_SELECTOR, ".run")
    assert passing.rect["y"] == failing.rect["y"]
    assert passing.rect["x"] + passing.rect["width"] < failing.rect["x"]
    assert texts(browser, ".pass .node:first-child .tile") == ["r0", "r1", "r2", "r3"]
    assert texts(browser, ".fail .node:first-child .tile") == ["0.5", "r0", "r1", "r2"]
    assert len(texts(browser, ".fail .node.witness")) == 2
    assert texts(browser, ".pass .witness") == []
    press(browser, Keys.LEFT, Keys.LEFT)
    assert texts(browser, ".rank") == []
    resize(browser, 400, 800)
    assert texts(browser, "html", "scrollWidth") == texts(browser, "html", "clientWidth")
    assert top_of(browser, ".findings") < top_of(browser, ".fail") < top_of(browser, ".pass")


def test_a_run_that_ends_empty_opens_at_its_fullest(browser: WebDriver, show: Show) -> None:
    job = {"op": "train", "name": "t", "num_workers": 2, "use_gpu": True, "duration": 60}
    show("run", scenarios=[SHARED_GPUS | {"steps": [job]}])
    assert texts(browser, ".tile") == ["r0", "r1", ""]


def test_nodes_boot_and_die(browser: WebDriver, show: Show) -> None:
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


def test_a_host_shows_the_gpu_that_a_race_gives_out_twice(browser: WebDriver, show: Show) -> None:
    host = {"name": "box", "gpus": 2, "allocator": "grid_engine", "shuffle": False}
    jobs = {"op": "start_host_job", "name": "j", "host": "box", "gpus": 1, "count": 2}
    show("check", scenarios=[{"hosts": [host], "steps": [jobs]}])
    assert texts(browser, ".fail .host .tile") == ["j[0]j[1]", ""]
    assert len(texts(browser, ".fail .clash")) == 1
    press(browser, Keys.LEFT)
    assert texts(browser, ".clash") == []
    assert any(text.startswith("lock: j[") for text in texts(browser, ".fail .device-name"))


def test_a_gpu_shows_its_id_on_the_machine(browser: WebDriver, show: Show) -> None:
    node = {"name": "a", "resources": {"CPU": 1, "GPU": 2}, "env": {"CUDA_VISIBLE_DEVICES": "0,6"}}
    show("run", scenarios=[{"nodes": [node], "steps": [{"op": "job", "name": "j"}]}])
    assert texts(browser, ".device-name") == ["GPU 0", "GPU 1 = 6"]


def test_several_scenarios_open_at_the_first_that_did_not_pass(
    browser: WebDriver, show: Show
) -> None:
    page = show("check", scenarios=[GOOD, {"nodse": []}, SHARED_GPUS | {"name": "stuck"}])
    assert texts(browser, "#tally .dim") == ["1 always, 1 bad input, 1 never"]
    assert 'did you mean "nodes"' in texts(browser, ".message")[0]
    assert not browser.find_element(By.ID, "slider").is_displayed()
    tab_to(browser, "#scenario-list")
    press(browser, Keys.DOWN)
    assert texts(browser, "h1") == ["stuck"]
    assert browser.current_url.endswith("#stuck")
    browser.get(page.as_uri() + "#good")
    wait_for(browser, "h1", ["good"])


def test_a_link_outlives_new_scenarios_and_back_returns(browser: WebDriver, show: Show) -> None:
    wanted = LARGE | {"name": "a b[x=1,y=50%]", "steps": [{"op": "job", "name": "j"}]}
    show("check", scenarios=[GOOD, wanted])
    browser.find_elements(By.TAG_NAME, "option")[1].click()
    link = "#" + browser.current_url.partition("#")[2]
    show("check", scenarios=[SHARED_GPUS | {"name": "stuck"}, GOOD, wanted], link=link)
    assert texts(browser, "h1") == [wanted["name"]]
    browser.execute_script("scrollTo(0, 200)")
    assert browser.execute_script("return scrollY") == 200
    browser.find_elements(By.TAG_NAME, "option")[0].click()
    assert (texts(browser, "h1"), browser.execute_script("return scrollY")) == (["stuck"], 0)
    browser.back()
    wait_for(browser, "h1", [wanted["name"]])

    browser.find_element(By.ID, "only-failed").click()
    assert (len(texts(browser, "option")), texts(browser, "h1")) == (1, ["stuck"])
    browser.execute_script("location.hash = '2'")
    wait_for(browser, ".notice", ["This page has no scenario named “2”."])


def test_the_fix_is_in_view_and_alike_waiters_share_a_card(browser: WebDriver, show: Show) -> None:
    nodes = [{"name": "gpu", "count": 32, "resources": {"CPU": 16, "GPU": 8}}]
    job = {"op": "verl", "name": "rl", "nnodes": 32, "n_gpus_per_node": 8}
    show("check", scenarios=[{"nodes": nodes, "steps": [job]}])
    assert top_of(browser, ".fix") < 500
    assert texts(browser, ".waiter b") == ["rl.pg-0, rl.pg-1, rl.pg-2 and 29 more"]
    find(browser, "rl.pg-17")
    assert texts(browser, ".waiter.found b")[0].startswith("rl.pg-17, ")


def test_every_split_group_of_ranks_is_marked(browser: WebDriver, show: Show) -> None:
    show("run", scenarios=[SPLIT_RANKS])
    names = ["llm.rank[0-3]", "llm.rank[4-7]", "llm.rank[8-11]"]
    assert texts(browser, ".block.witness b") == names
    assert len(texts(browser, ".node.witness")) == 4
    assert len(texts(browser, ".share.broken-set")) == 12
    browser.find_elements(By.CSS_SELECTOR, ".block.witness .set")[1].click()
    assert sorted(texts(browser, ".share.found")) == ["r4", "r5", "r6", "r7"]


def test_every_subject_on_a_wrong_node_is_marked(browser: WebDriver, show: Show) -> None:
    nodes = [{"name": "n", "count": 4, "resources": {"CPU": 1}}]
    steps = [
        {"op": "actor", "name": "w", "count": 4, "num_cpus": 1},
        {"op": "expect", "of": "w", "node": "n-0"},
    ]
    show("run", scenarios=[{"nodes": nodes, "steps": steps}])
    assert texts(browser, ".witness .node-name") == ["n-1", "n-2", "n-3"]


def test_search_finds_each_name_in_the_picture(browser: WebDriver, show: Show) -> None:
    waiting = {"op": "task", "name": "late", "count": 5, "num_gpus": 1}
    show("run", scenarios=[SPLIT_RANKS | {"steps": [SPLIT_RANKS["steps"][0], waiting]}])
    shown = ".node-name, .share, .work-name, .rank, .set-name, .bundle b, .waiter b, .block b"
    names = set(texts(browser, shown)) - {""}
    assert {"r3", "llm.rank[0-3]", "late[0-4]", "set A"} <= names
    missed = browser.execute_script(
        """const field = document.getElementById("filter");
        return arguments[0].filter((name) => {
          field.value = name;
          field.dispatchEvent(new Event("input"));
          return !document.querySelector(".found");
        });""",
        [*names, "late[3]", "llm.rank[3]", "llm.rank[12]"],
    )
    assert missed == ["llm.rank[12]"]
    assert texts(browser, ".not-found") == ["Nothing has that name at this step."]


def test_two_runs_say_what_differs(browser: WebDriver, show: Show) -> None:
    show("check", "scenarios/frameworks/sometimes/vllm_beside_a_small_model.json")
    assert "gets a lower node id" in texts(browser, ".comparison li")[0]
    assert "interchangeable" in texts(browser, ".equal-nodes")[0]
    show("check", "scenarios/stuck/sometimes/group_overtakes_actor.json")
    assert "coordinatorRUNNINGPENDING" in texts(browser, ".comparison tr")
    show("check", "scenarios/devices/sometimes/prolog_race.json")
    passing, failing = texts(browser, ".comparison mark")
    assert (passing[-5:], failing[-5:]) == ("GPU 1", "GPU 0")


def test_a_death_and_a_restart_are_marked_and_in_view(browser: WebDriver, show: Show) -> None:
    nodes = [{"name": "head", "resources": {}}, {"name": "a", "resources": {"GPU": 1}}]
    steps = [
        {"op": "actor", "name": "w", "num_cpus": 0, "num_gpus": 1, "max_restarts": 1},
        {"op": "add_node", "name": "b", "resources": {"GPU": 1}},
        {"op": "kill_node", "name": "a"},
    ]
    show("run", scenarios=[{"nodes": nodes, "steps": steps}])
    assert "a is gone" in texts(browser, "#marks .death", "title")[0]
    assert texts(browser, "#marks .restart", "title") == ["w starts on b with GPU 0"]
    browser.find_element(By.ID, "hide-idle").click()
    browser.find_element(By.CSS_SELECTOR, "#marks .death").click()
    assert texts(browser, ".node.dead .lost .work-name") == ["w"]
    find(browser, "w")
    assert "a" in texts(browser, ".node-name")


def test_piped_input_can_be_saved_and_replayed(
    browser: WebDriver, show: Show, downloads: Path, pgsim: str
) -> None:
    container = {
        "env": [{"name": "TOKEN", "value": "not-for-the-page"}],
        "resources": {"limits": {"cpu": 2}},
    }
    head = {"rayStartParams": {}, "template": {"spec": {"containers": [container]}}}
    cluster = {"apiVersion": "ray.io/v1", "kind": "RayCluster", "spec": {"headGroupSpec": head}}
    saved = downloads / "scenario.json"
    for words, piped in (
        (["--copies", "2"], [GOOD, SHARED_GPUS]),
        (["--cluster", "-", "--job", "actor", "num_cpus=3"], [cluster]),
        (["--nodes", "1x1gpu,4cpu"], [{"steps": [{"op": "actor", "name": "w", "num_gpus": 2}]}]),
    ):
        page = show("check", *words, scenarios=piped)
        assert "not-for-the-page" not in page.read_text()
        browser.find_element(By.CSS_SELECTOR, ".save").click()
        WebDriverWait(browser, 20, 0.05).until(lambda _: saved.exists() and saved.read_text())
        _, *replay = shlex.split(texts(browser, ".replay code")[0])
        done = subprocess.run(
            [pgsim, *replay, "--format", "json"], cwd=downloads, capture_output=True
        )
        assert json.loads(done.stdout)["failure"] == "does-not-start"
        saved.unlink()


def test_names_stay_text(browser: WebDriver, show: Show) -> None:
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


def test_a_thousand_nodes_are_paged_mapped_and_searched(browser: WebDriver, show: Show) -> None:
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
    for name in "r1999", "t.rank[1999]":
        find(browser, name)
        assert texts(browser, ".share.found") == ["r1999"]
    find(browser, "t.pg")
    assert texts(browser, ".pager .dim")[0].endswith("250 found among 1,000 nodes")


def test_every_step_of_every_shipped_scenario_draws(browser: WebDriver, show: Show) -> None:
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
