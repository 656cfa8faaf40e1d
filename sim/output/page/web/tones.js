// The colour that a verdict has.

// By exit code.
const TONES = ["good", "bad", "bad", "unsure", "bad"];
const VERDICT_TONES = { always: "good", never: "bad", sometimes: "unsure", unknown: "unsure" };

export function toneOf({ verdict, exit_code }) {
  return VERDICT_TONES[verdict] ?? TONES[exit_code] ?? "unsure";
}
