// What a run ended in, and why.

import { capped, element, folded, section } from "./dom.js";
import { countOf } from "./words.js";

const FINDINGS_IN_VIEW = 2;
const MOST_FINDINGS = 20;
const MOST_STOPS = 100;

export function diagnosisPanel(run) {
  const [failure] = run.failures;
  const stops = run.stopped?.slice(0, MOST_STOPS) ?? [];
  const cards = [
    run.error &&
      linesCard("The program raised", [
        ["error", failure.happened],
        ["at", sourceOf(failure)],
      ]),
    run.problems.map(problemCard),
    run.hint && linesCard("What to try", [["hint", run.hint]]),
    run.waits?.map(waitCard),
    run.warnings.map(({ code, text }) =>
      element("div.finding.warning", element("h4", `warning: ${code}`), text),
    ),
  ]
    .flat()
    .filter(Boolean);
  const rest = cards.slice(FINDINGS_IN_VIEW);
  return section(
    "findings",
    "Diagnosis",
    cards.slice(0, FINDINGS_IN_VIEW),
    folded(
      countOf(rest.length, "more finding"),
      capped(rest, MOST_FINDINGS, (card) => card),
    ),
    run.undiagnosed > 0 && element("span.more", `and ${run.undiagnosed} more that are stuck`),
    stops.length > 0 && folded("Where workers stopped", element("div.finding", facts(stops.map(stopRow)))),
  );
}

function sourceOf({ file, line, source }) {
  return file ? `${file}:${line}  ${source}` : "";
}

function linesCard(title, rows) {
  return element("div.finding", element("h4", title), facts(rows.filter(([, text]) => text)));
}

function waitCard(wait) {
  const some = (names) =>
    names.slice(0, MOST_FINDINGS).join(", ") + (names.length > MOST_FINDINGS ? ", …" : "");
  return linesCard(`${some(wait.who)} in ${wait.call}`, [
    ["for", some(wait.for)],
    ["at", wait.text],
  ]);
}

function stopRow(stop) {
  return [
    stop.worker,
    `${stop.call} on ${stop.node ?? stop.ip}, at ${sourceOf(stop) || "no line of the program"}`,
  ];
}

function facts(rows) {
  return element(
    "dl",
    rows.filter(Boolean).map(([label, text]) => [element("dt", label), element("dd", text)]),
  );
}

function problemCard({ heading, aside, summary, rows, fixes, is_fault }) {
  const fixLine = ({ text, checked }, at) =>
    element("p.fix", element("b", at === 0 ? "Fix: " : "Or: "), text, element("span.dim", ` ${checked}`));
  return element(
    is_fault ? "div.finding" : "div.finding.expected",
    element("h4", heading, aside && element("span.dim", aside)),
    summary && element("p", summary),
    facts(rows.map(({ label, text }) => [label, text])),
    fixes.map(fixLine),
  );
}

/** One sentence on how the run ended. */
export function outcomeOf(run) {
  const [failure] = run.failures;
  if (failure?.kind === "end_state" && run.problems[0]?.is_fault) return run.problems[0].heading;
  if (failure) return failure.happened;
  if (run.summary) return run.summary;
  if (run.verdict === "unknown") return "It reached the horizon with work still waiting.";
  return run.frames.some((frame) => frame.held.length > 0) ? "Every expectation held." : "Nothing failed.";
}
