// What a run ended in, and why.

import { capped, element, section } from "./dom.js";
import { countOf } from "./words.js";

const MOST_FINDINGS = 20;
const MOST_CHOICES = 100;

export function diagnosisPanel(run) {
  // A diagnosis says more than the failure of something to start.
  const failures = run.failures.filter((failure) => failure.kind === "expectation");
  return section(
    "findings",
    "Diagnosis",
    capped(failures, MOST_FINDINGS, failureCard),
    capped(run.diagnoses, MOST_FINDINGS, (diagnosis, at) => diagnosisCard(diagnosis, run.titles[at])),
    capped(run.waits ?? [], MOST_FINDINGS, waitCard),
    run.error &&
      linesCard("The program raised", [["at", run.failures[0].source && sourceOf(run.failures[0])]]),
    run.stopped?.length > 0 &&
      linesCard("Where workers stopped", run.stopped.slice(0, MOST_CHOICES).map(stopRow)),
    run.undiagnosed > 0 && element("span.more", `and ${run.undiagnosed} more that are stuck`),
    run.warnings.map(({ code, text }) =>
      element("div.finding.warning", element("h4", `warning: ${code}`), text),
    ),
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

function lineOf({ line }) {
  return line > 0 ? `line ${line}: ` : "";
}

function failureCard(failure) {
  return element(
    "div.finding",
    element("h4", `${lineOf(failure)}expectation not met`),
    facts([
      ["expected", failure.expected],
      ["happened", failure.happened],
    ]),
  );
}

function headlineOf(diagnosis, title) {
  return diagnosis.state ? `${diagnosis.subject} is ${diagnosis.state}: ${title}` : lineOf(diagnosis) + title;
}

function diagnosisCard(diagnosis, title) {
  const isClaim = !diagnosis.state;
  const isScaling = diagnosis.code === "starts-after-scaling";
  const fixLine = (fix) => {
    const rest = fix.solves_everything ? "" : "; other problems remain";
    const checked = element("span.dim", ` (checked: always ${isClaim ? "holds" : "starts"}${rest})`);
    return element("p.fix", element("b", fix === diagnosis.fixes[0] ? "Fix: " : "Or: "), fix.text, checked);
  };
  const names = (label, list) => list.length > 0 && [label, capped(list, 6, (name) => `${name} `)];
  return element(
    diagnosis.expected ? "div.finding.expected" : "div.finding",
    element(
      "h4",
      headlineOf(diagnosis, title),
      diagnosis.expected && !isScaling && element("span.dim", " (as expected)"),
    ),
    !isClaim && element("p", diagnosis.summary),
    facts([
      ...diagnosis.obstacles.map(({ name, text }) => [name, text]),
      ...diagnosis.notes.map(({ label, text }) => [label, text]),
      names("likewise", diagnosis.alike),
      names("holds up", diagnosis.affected),
    ]),
    diagnosis.fixes.map(fixLine),
  );
}

/** What Ray leaves to chance, and how it fell. Those that the other run lacks stand out. */
export function choicesPanel(run, other) {
  const shared = new Set(other?.choices ?? run.choices);
  const item = (choice) => element("li", shared.has(choice) ? choice : element("mark", choice));
  const title = `${countOf(run.choices.length, "choice")} left to chance`;
  return section(
    "choices",
    title,
    run.choices.length > 0 && element("ol", capped(run.choices, MOST_CHOICES, item)),
  );
}

/** One sentence on how the run ended. */
export function outcomeOf(run) {
  const [failure] = run.failures;
  const at = run.diagnoses.findIndex((diagnosis) => !diagnosis.expected);
  if (failure?.kind === "end_state" && at >= 0) return headlineOf(run.diagnoses[at], run.titles[at]);
  if (failure) return failure.happened;
  if (run.summary) return run.summary;
  if (run.verdict === "unknown") return "It reached the horizon with work still waiting.";
  return run.frames.some((frame) => frame.held.length > 0) ? "Every expectation held." : "Nothing failed.";
}
