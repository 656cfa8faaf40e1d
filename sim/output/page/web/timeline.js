// One slider for one or two runs.

/**
 * The stops of the slider, each with a frame position for every run. Runs move together through the
 * scenario's steps and the clock; one with fewer frames in a step waits for the other.
 */
export function stopsOf(runs) {
  const stops = [runs.map(() => 0)];
  for (;;) {
    const last = stops.at(-1);
    const coming = runs.map((run, at) => run.frames[last[at] + 1]);
    const [earliest] = coming.filter(Boolean).sort(compareFrames);
    if (!earliest) return stops;
    stops.push(last.map((position, at) => position + (isLevel(coming[at], earliest) ? 1 : 0)));
  }
}

function compareFrames(a, b) {
  return a.step - b.step || a.time - b.time;
}

function isLevel(frame, other) {
  return frame !== undefined && compareFrames(frame, other) === 0;
}

// What a frame has to say of each kind of mark on the slider.
const NEWS_OF_MARKS = {
  breach: (frame) => frame.broken.map(({ text }) => `an expectation breaks: ${text}`),
  death: (frame) => frame.deaths ?? [],
  restart: (frame) => frame.restarts ?? [],
};

/** The stops at which an expectation breaks, something dies, or what was lost starts again. */
export function marksOf(runs, stops) {
  return stops.flatMap((positions, stop) => {
    const frames = runs
      .filter((_, at) => positions[at] !== stops[stop - 1]?.[at])
      .map((run) => run.frames[positions[runs.indexOf(run)]]);
    return Object.entries(NEWS_OF_MARKS)
      .map(([kind, newsOf]) => ({ stop, kind, lines: [...new Set(frames.flatMap(newsOf))] }))
      .filter((mark) => mark.lines.length > 0);
  });
}

/**
 * The first broken expectation, or where a failing run has come to its end. A passing run opens at its end,
 * or at its fullest if it ends empty.
 */
export function openingStop(runs, stops) {
  const breach = marksOf(runs, stops).find((mark) => mark.kind === "breach");
  if (breach) return breach.stop;
  const stuck = runs.findIndex(
    (run) => !["pass", "started"].includes(run.verdict) || run.diagnoses.length > 0,
  );
  if (stuck >= 0) return stops.findIndex((stop) => stop[stuck] === runs[stuck].frames.length - 1);
  const loads = loadsOf(runs[0]);
  return loads.at(-1) > 0 ? stops.length - 1 : loads.lastIndexOf(Math.max(...loads));
}

/** For each frame, how many bundles are placed, and how much runs on nodes and hosts. */
function loadsOf(run) {
  const present = new Set();
  const users = [];
  const note = (key, isPresent) => (isPresent ? present.add(key) : present.delete(key));
  return run.frames.map((frame) => {
    for (const bundle of frame.bundles) note(`${bundle.group}/${bundle.index}`, bundle.node >= 0);
    for (const work of frame.work) note(work.id, work.state === "RUNNING");
    for (const host of frame.hosts) users[host.id] = host.users.length;
    return users.reduce((sum, count) => sum + count, present.size);
  });
}
