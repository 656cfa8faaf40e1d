// The list of scenarios, and the links that open them.

import { byId, element, fill } from "./dom.js";
import { gather } from "./folding.js";
import { toneOf } from "./tones.js";
import { countOf } from "./words.js";

// By exit code.
const SIGNS = ["✓", "✗", "!", "?", "!"];

/** A link is the scenario's name, and as much more as tells it from its namesakes. */
function linksOf(entries) {
  const links = new Map();
  for (const namesakes of gather(entries, (entry) => entry.name)) {
    for (const inOneFile of gather(namesakes, (entry) => entry.source)) {
      inOneFile.forEach((entry, at) => {
        const file = inOneFile.length < namesakes.length ? `@${entry.source}` : "";
        links.set(entry, `${entry.name}${file}${at > 0 ? `~${at + 1}` : ""}`);
      });
    }
  }
  return links;
}

function linkInAddress() {
  try {
    return decodeURIComponent(location.hash.slice(1));
  } catch {
    // A typed name may hold a bare %.
    return location.hash.slice(1);
  }
}

export class ScenarioList {
  /** `show` gets an entry, and a warning if the address names none or several. */
  constructor(entries, show) {
    this.entries = entries;
    this.links = linksOf(entries);
    this.show = show;
    this.list = byId("scenario-list");
    this.drawTally();
    byId("scenarios").hidden = entries.length < 2;
    byId("only-failed-label").hidden = new Set(entries.map((entry) => entry.exit_code === 0)).size < 2;
    byId("only-failed").addEventListener("change", () => this.onFilter());
    this.list.addEventListener("change", () => this.goTo(this.listed[this.list.selectedIndex]));
    history.scrollRestoration = "manual";
    addEventListener("hashchange", () => this.followLink());
    this.drawList();
    this.followLink();
  }

  goTo(entry) {
    this.open(entry);
    location.hash = encodeURIComponent(this.links.get(entry));
  }

  followLink() {
    const link = linkInAddress();
    const exact = this.entries.find((entry) => this.links.get(entry) === link);
    if (exact && exact === this.shown && !this.hasWarned) return;
    // Since the link was made, a namesake may have come or gone.
    const named = this.entries.filter(({ name, source }) => [name, `${name}@${source}`].includes(link));
    const failed = this.entries.find((entry) => entry.exit_code !== 0);
    let warning = "";
    if (link && !exact && named.length === 0) warning = `This page has no scenario named “${link}”.`;
    if (!exact && named.length > 1)
      warning = `${named.length} scenarios are named “${link}”. This is the first.`;
    this.open(exact ?? named[0] ?? failed ?? this.entries[0], warning);
  }

  open(entry, warning = "") {
    this.shown = entry;
    this.hasWarned = warning !== "";
    if (!this.listed.includes(entry)) {
      byId("only-failed").checked = false;
      this.drawList();
    }
    this.list.selectedIndex = this.listed.indexOf(entry);
    byId("details").close();
    this.show(entry, warning);
    scrollTo(0, 0);
  }

  onFilter() {
    this.drawList();
    if (!this.listed.includes(this.shown)) this.goTo(this.listed[0]);
  }

  drawTally() {
    const counts = gather(this.entries, (entry) => entry.verdict).map(
      (all) => `${all.length} ${all[0].verdict}`,
    );
    fill(
      byId("tally"),
      element("b", countOf(this.entries.length, "scenario")),
      element("span.dim", counts.join(", ")),
    );
  }

  drawList() {
    const option = (entry) => {
      // Lines may break between a matrix's parameters, but not after the sign.
      const label = `${SIGNS[entry.exit_code]}\u00a0${entry.name.replace(/[[,]/g, "$&\u200b")}`;
      const made = element(`option.${toneOf(entry)}`, label);
      made.title = `${entry.verdict}: ${entry.name}`;
      made.setAttribute("aria-label", made.title);
      return made;
    };
    this.listed = this.entries.filter((entry) => !byId("only-failed").checked || entry.exit_code !== 0);
    fill(this.list, this.listed.map(option)).selectedIndex = this.listed.indexOf(this.shown);
  }
}
