// One run: its heading, its nodes, and the panels beside them.

import { drawCluster } from "./cluster_view.js";
import { button, capped, element, fill, folded, keepingFocus, section } from "./dom.js";
import { outcomeOf } from "./findings.js";
import { Frames } from "./frames.js";
import { blocksPanel, eventsPanel, waitersIn, waitingPanel } from "./moment.js";
import { Search } from "./search.js";
import { countOf } from "./words.js";

const MOST_CHOICES = 100;
const RUN_TITLES = {
  pass: "A passing run",
  started: "A run that starts",
  fail: "A failing run",
  unknown: "An undecided run",
};

/** All that Ray left to chance, and how it fell. Those that the other run lacks stand out. */
function choicesPanel(run, other) {
  const shared = new Set(other?.choices ?? run.choices);
  const item = (choice) => element("li", shared.has(choice) ? choice : element("mark", choice));
  const list = run.choices.length > 0 && element("ol", capped(run.choices, MOST_CHOICES, item));
  return (
    list &&
    element("section.choices", folded(`${countOf(run.choices.length, "choice")} left to chance`, list))
  );
}

function save({ file, text }) {
  const link = element("a");
  link.download = file;
  link.href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  link.click();
}

function replayPanel(run, saved) {
  const offer = saved?.text
    ? element(
        "p",
        button("save", () => save(saved), `Save ${saved.file}`),
        " and run this beside it:",
      )
    : saved && element("p", "The input was piped in, and this page cannot hold it. Pipe it into:");
  const command = saved?.text ? `${saved.replay_prefix} ${run.token}` : run.replay;
  return section("replay", "To run it again", offer, element("code", command));
}

export class RunView {
  /** `other` is the run beside it, and `saved` the scenario if it came from no file. */
  constructor(run, other, saved) {
    this.frames = new Frames(run);
    this.cluster = element("div.cluster");
    this.moment = element("div.moment");
    this.root = element(
      `section.run.${run.verdict}`,
      element("header", element("h2", RUN_TITLES[run.verdict]), element("span", outcomeOf(run))),
      this.cluster,
      element("aside", this.moment, choicesPanel(run, other), replayPanel(run, saved)),
    );
  }

  draw(position, view) {
    const scene = this.frames.sceneAt(position);
    const search = new Search(scene, view.filter);
    const waiters = waitersIn(scene, search);
    keepingFocus(this.root, () => {
      drawCluster(this.cluster, scene, view, search, waiters);
      fill(this.moment, waitingPanel(waiters), blocksPanel(scene, search, view), eventsPanel(scene.frame));
    });
  }
}
