// One run: its heading, its nodes, and the panels beside them.

import { drawCluster } from "./cluster_view.js";
import { element, fill, keepingFocus, section } from "./dom.js";
import { choicesPanel, diagnosisPanel, outcomeOf } from "./findings.js";
import { Frames } from "./frames.js";
import { eventsPanel, waitingPanel } from "./moment.js";

const RUN_TITLES = {
  pass: "A passing run",
  started: "A run that starts",
  fail: "A failing run",
  unknown: "An undecided run",
};

export class RunView {
  /** `other` is the run beside it, if any. */
  constructor(run, other) {
    this.frames = new Frames(run);
    this.cluster = element("div.cluster");
    this.waiting = element("div");
    this.events = element("div");
    this.root = element(
      `section.run.${run.verdict}`,
      element("header", element("h2", RUN_TITLES[run.verdict]), element("span", outcomeOf(run))),
      this.cluster,
      element(
        "aside",
        this.waiting,
        diagnosisPanel(run),
        this.events,
        choicesPanel(run, other),
        section("replay", "To run it again", element("code", run.replay)),
      ),
    );
  }

  draw(position, view) {
    const scene = this.frames.sceneAt(position);
    keepingFocus(this.cluster, () => drawCluster(this.cluster, scene, view));
    fill(this.waiting, waitingPanel(scene));
    fill(this.events, eventsPanel(scene.frame));
  }
}
