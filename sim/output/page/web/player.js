// The slider and the filters, and the runs that they drive.

import { button, byId, element, fill, titled } from "./dom.js";
import { RunView } from "./run_view.js";
import { highlightText } from "./search.js";
import { marksOf, openingStop, stopsOf } from "./timeline.js";

const MARK_SIGNS = { breach: "▲", death: "✕", restart: "↻" };
const MOST_IN_TOOLTIP = 8;

export class Player {
  constructor() {
    this.load([]);
    const on = (id, type, act) => byId(id).addEventListener(type, (event) => act(event.target));
    on("slider", "input", (slider) => this.change({ stop: slider.valueAsNumber }));
    on("previous", "click", () => this.move(-1));
    on("next", "click", () => this.move(1));
    on("filter", "input", (field) => this.change({ filter: field.value.trim(), page: 0 }));
    on("hide-idle", "change", (box) => this.change({ hidesIdle: box.checked, page: 0 }));
    document.addEventListener("keydown", (event) => this.onKey(event));
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.change({}));
  }

  load(runs, saved) {
    this.runs = runs;
    this.views = runs.map((run, at) => new RunView(run, runs[1 - at], saved));
    byId("controls").hidden = runs.length === 0;
    fill(
      byId("runs"),
      this.views.map((view) => view.root),
    ).classList.toggle("pair", runs.length > 1);
    if (runs.length === 0) return;
    this.stops = stopsOf(runs);
    const last = this.stops.length - 1;
    byId("slider").max = last;
    const mark = ({ stop, kind, lines }) => {
      const made = button(kind, () => this.change({ stop }), MARK_SIGNS[kind]);
      made.style.left = `${(100 * stop) / Math.max(last, 1)}%`;
      made.setAttribute("aria-label", lines[0]);
      // The arrow keys reach the same stops, and a long run has hundreds of marks.
      made.tabIndex = -1;
      return titled(made, lines.slice(0, MOST_IN_TOOLTIP).join("\n"));
    };
    fill(byId("marks"), marksOf(runs, this.stops).map(mark));
    this.change({ stop: openingStop(runs, this.stops), filter: "", hidesIdle: false, page: 0 });
  }

  move(by) {
    this.change({ stop: Math.max(0, Math.min(this.stop + by, this.stops.length - 1)) });
  }

  onKey(event) {
    const isTaken = event.target === byId("filter") || (event.target === byId("slider") && event.key !== "/");
    if (this.runs.length === 0 || byId("details").open || isTaken) return;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "/") byId("filter").focus();
    else if (event.key === "ArrowLeft") this.move(-1);
    else if (event.key === "ArrowRight") this.move(1);
    else return;
    event.preventDefault();
  }

  change(settings) {
    Object.assign(this, settings);
    if (this.runs.length === 0) return;
    if (byId("filter").value.trim() !== this.filter) byId("filter").value = this.filter;
    byId("hide-idle").checked = this.hidesIdle;
    byId("slider").value = this.stop;
    const positions = this.stops[this.stop];
    for (const [at, view] of this.views.entries()) view.draw(positions[at], this);
    highlightText([byId("findings"), ...byId("runs").querySelectorAll("aside")], this.filter);
    this.showPosition(this.runs.map((run, at) => run.frames[positions[at]]));
  }

  showPosition(frames) {
    const frame = frames.reduce((a, b) => (b.step > a.step || b.time > a.time ? b : a));
    const count = `${this.stop} of ${this.stops.length - 1}`;
    const isTimed = this.runs.some((run) => run.frames.at(-1).time > 0);
    const parts = [
      count,
      isTimed && `${frame.time} s`,
      this.runs.some((run) => run.skips_steps) && "a long run: some steps are joined",
    ];
    fill(byId("position"), element("span.dim", parts.filter(Boolean).join(" · ")), element("b", frame.title));
    byId("position").title = frame.title;
    byId("slider").setAttribute("aria-valuetext", `${count}: ${frame.title}`);
  }
}
