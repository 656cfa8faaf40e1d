// The list of scenarios, and the heading of the one on show.

import { byId, capped, element, fill, section } from "./dom.js";
import { Player } from "./player.js";
import { countOf } from "./words.js";

// By exit code.
const TONES = ["good", "bad", "bad", "unsure", "bad"];
const SIGNS = ["✓", "✗", "!", "?", "!"];
const VERDICT_TONES = { always: "good", never: "bad", sometimes: "unsure", unknown: "unsure" };
const MOST_EXPECTATIONS = 100;

function dataIn(id) {
  const holder = byId(id);
  return holder && JSON.parse(holder.textContent);
}

function verdictPill(verdict, tone = "unsure") {
  return element(`span.verdict.${VERDICT_TONES[verdict] ?? tone}`, verdict);
}

function drawHeading(entry, scenario) {
  document.title = `${entry.verdict}: ${entry.name} · pgsim`;
  fill(
    byId("heading"),
    element(
      "div.title",
      entry.verdict && verdictPill(entry.verdict, TONES[entry.exit_code]),
      element("h1", entry.name),
      element("span.dim", scenario?.summary),
    ),
    scenario?.description && element("p.description", scenario.description),
    entry.message && element("pre.message", entry.message),
  );
}

function drawFooter(entry, scenario, about) {
  const list = (items) => items.length > 0 && element("ul", items);
  const item = (...children) => element("li", ...children);
  // A framework may state one invariant once for each rank.
  const expectations = new Map(
    (scenario?.expectations ?? []).map((one) => [`${one.line} ${one.verdict} ${one.text}`, one]),
  );
  const expectation = ({ verdict, line, text }) =>
    item(verdictPill(verdict), line > 0 && element("span.dim", ` line ${line}`), ` ${text}`);
  const lines = (texts) => list(texts.map((text) => item(text)));
  fill(
    byId("footer"),
    expectations.size > 0 &&
      section(
        "expectations",
        "Expectations",
        list(capped([...expectations.values()], MOST_EXPECTATIONS, expectation)),
      ),
    section("assumptions", "The verdict assumes", lines(scenario?.assumptions ?? [])),
    section("notes", "Notes on the input", lines(entry.notes)),
    element("p.dim", [entry.source, about].filter(Boolean).join(" · ")),
  );
}

function drawScenarioList(entries) {
  const tally = new Map();
  for (const { verdict } of entries) tally.set(verdict, (tally.get(verdict) ?? 0) + 1);
  const counts = [...tally].map(([verdict, count]) => `${count} ${verdict}`);
  fill(
    byId("tally"),
    element("b", countOf(entries.length, "scenario")),
    element("span.dim", counts.join(", ")),
  );
  const option = ({ name, verdict, exit_code }) => {
    // Lines may break between a matrix's parameters, but not after the sign.
    const label = `${SIGNS[exit_code]}\u00a0${name.replace(/[[,]/g, "$&\u200b")}`;
    const made = element(`option.${VERDICT_TONES[verdict] ?? TONES[exit_code]}`, label);
    made.title = `${verdict}: ${name}`;
    made.setAttribute("aria-label", made.title);
    return made;
  };
  fill(byId("scenario-list"), entries.map(option));
  byId("scenarios").hidden = entries.length < 2;
}

export function start() {
  const { entries, footer } = dataIn("index");
  if (entries.length === 0) {
    fill(byId("heading"), element("h1", "No scenarios"));
    return;
  }
  const player = new Player();
  const list = byId("scenario-list");
  const show = (at) => {
    const scenario = dataIn(`scenario-${at}`);
    list.selectedIndex = at;
    drawHeading(entries[at], scenario);
    drawFooter(entries[at], scenario, footer);
    player.load(scenario?.runs ?? []);
  };
  // `page.html#3` opens the third scenario; otherwise the first that did not pass.
  const showLinked = () => {
    const linked = Number(location.hash.slice(1)) - 1;
    const failed = entries.findIndex((entry) => entry.exit_code !== 0);
    show(entries[linked] ? linked : Math.max(failed, 0));
  };
  drawScenarioList(entries);
  list.addEventListener("change", () => {
    history.replaceState(null, "", `#${list.selectedIndex + 1}`);
    show(list.selectedIndex);
  });
  addEventListener("hashchange", showLinked);
  showLinked();
}
