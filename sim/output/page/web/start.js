// What the page says of the scenario on show.

import { comparisonPanel } from "./comparison.js";
import { byId, capped, element, fill, folded, section } from "./dom.js";
import { diagnosisPanel } from "./findings.js";
import { Player } from "./player.js";
import { ScenarioList } from "./scenario_list.js";
import { toneOf } from "./tones.js";
import { countOf } from "./words.js";

const MOST_EXPECTATIONS = 100;

function dataIn(id) {
  const holder = byId(id);
  return holder && JSON.parse(holder.textContent);
}

function verdictPill(result) {
  return element(`span.verdict.${toneOf(result)}`, result.verdict);
}

function drawHeading(entry, scenario, warning) {
  document.title = `${entry.verdict}: ${entry.name} · pgsim`;
  fill(
    byId("heading"),
    warning && element("p.notice.unsure", warning),
    element(
      "div.title",
      entry.verdict && verdictPill(entry),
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
    item(verdictPill({ verdict }), line > 0 && element("span.dim", ` line ${line}`), ` ${text}`);
  const lines = (texts) => list(texts.map((text) => item(text)));
  const key = scenario?.key_assumptions ?? [];
  const rest = (scenario?.assumptions ?? []).filter((text) => !key.includes(text));
  const restTitle = `${countOf(rest.length, "assumption")} that this verdict does not rest on`;
  fill(
    byId("footer"),
    expectations.size > 0 &&
      section(
        "expectations",
        "Expectations",
        list(capped([...expectations.values()], MOST_EXPECTATIONS, expectation)),
      ),
    section("assumptions", "Assumptions", lines(key), folded(restTitle, lines(rest))),
    section("notes", "Notes on the input", lines(entry.notes)),
    element("p.dim", [entry.source, about].filter(Boolean).join(" · ")),
  );
}

export function start() {
  const { entries, footer } = dataIn("index");
  if (entries.length === 0) {
    fill(byId("heading"), element("h1", "No scenarios"));
    return;
  }
  const player = new Player();
  new ScenarioList(entries, (entry, warning) => {
    const scenario = dataIn(`scenario-${entries.indexOf(entry)}`);
    const runs = scenario?.runs ?? [];
    drawHeading(entry, scenario, warning);
    // Of two runs, the last is the one that did not pass.
    fill(
      byId("findings"),
      runs.length > 0 && diagnosisPanel(runs.at(-1)),
      runs.length > 1 && comparisonPanel(runs, scenario.needed_choices ?? []),
    );
    drawFooter(entry, scenario, footer);
    player.load(runs, scenario?.saved);
  });
}
