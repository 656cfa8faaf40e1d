// What differs between the passing and the failing run.

import { capped, element, section, table } from "./dom.js";
import { copiesName, gather } from "./folding.js";
import { Frames } from "./frames.js";
import { openingStop, stopsOf } from "./timeline.js";
import { bundlesName, listText, rangesText } from "./words.js";

const MOST_DIFFERENCES = 4;
const DEEDS_IN_COMMON = 2;
const MOST_DEEDS = 8;

export function comparisonPanel(runs, needed) {
  const stops = stopsOf(runs);
  const stop = stops[openingStop(runs, stops)];
  const isStuck = !runs[1].frames.some((frame) => frame.broken.length > 0);
  // A run that is stuck stops early, and the other must be seen to get further.
  const scenes = runs.map((run, at) => new Frames(run).sceneAt(isStuck ? run.frames.length - 1 : stop[at]));
  const rows = [deedRows(runs), stateRows(scenes), placeRows(scenes)].flat();
  const item = (text) => element("li", text);
  return section(
    "comparison",
    "What differs",
    element(
      "div.finding",
      needed.length > 0 && [
        element("h4", "It fails when"),
        element("ol", capped(needed, MOST_DIFFERENCES, item)),
      ],
      table(["", "Passing run", "Failing run"], rows),
      needed.length + rows.length === 0 &&
        element("p", "Everything ends in the same places. Only the order of events differs."),
      equalNodesNote(scenes[1]),
    ),
  );
}

/** Host jobs race deed by deed, so each run is told from just before the two part. */
function deedRows(runs) {
  const [good, bad] = runs.map((run) => run.deeds ?? []);
  const parting = bad.findIndex((deed, at) => deed !== good[at]);
  if (parting < 0) return [];
  const from = Math.max(0, parting - DEEDS_IN_COMMON);
  const list = (deeds) => {
    const item = (deed, at) => element("li", from + at === parting ? element("mark", deed) : deed);
    const made = element("ol", capped(deeds.slice(from, bad.length), MOST_DEEDS, item));
    made.start = from + 1;
    return made;
  };
  return [["order", list(good), list(bad)]];
}

function stateRows([good, bad]) {
  const rowsOf = (key, kindOf, nameOf) => {
    const [before, after] = [good, bad].map((scene) => new Map(scene[key].map((one) => [one.name, one])));
    const statesOf = ({ name }) => [before, after].map((all) => all.get(name)?.state ?? "not submitted");
    const differing = [...new Map([...after, ...before]).values()].filter(
      (one) => new Set(statesOf(one)).size > 1,
    );
    return gather(differing, (one) => [kindOf(one), ...statesOf(one)].join()).map((all) => [
      nameOf(all),
      ...statesOf(all[0]),
    ]);
  };
  const rows = [
    ...rowsOf(
      "groups",
      () => "",
      (groups) => listText(groups.map((group) => group.name)),
    ),
    ...rowsOf("work", (work) => work.plan.id, copiesName),
  ];
  // What is stuck says more than what follows from it.
  rows.sort((a, b) => (b[2] === "PENDING") - (a[2] === "PENDING"));
  return rows.slice(0, MOST_DIFFERENCES);
}

function contentsOf(node) {
  const bundles = gather(node.bundles, (bundle) => bundle.group.id).map(bundlesName);
  const nameOf = (copies) =>
    copies[0].rank
      ? `${copies[0].rank.name}[${rangesText(copies.map((copy) => copy.rank.number))}]`
      : copiesName(copies);
  return [...bundles, ...gather(node.running, (work) => `${work.plan.id} ${work.rank?.name}`).map(nameOf)];
}

/** What shares a node in one run only. Equal nodes that have merely swapped their contents are left out. */
function placeRows(scenes) {
  const keyOf = (node) => `${kindOfNode(node)} ${contentsOf(node)}`;
  const keys = scenes.map((scene) => new Set(scene.nodes.map(keyOf)));
  const cells = scenes.map((scene, at) =>
    scene.nodes.filter((node) => contentsOf(node).length > 0 && !keys[1 - at].has(keyOf(node))),
  );
  const line = (node) => element("div", element("b", node.name), `: ${listText(contentsOf(node))}`);
  const cell = (nodes) => capped(nodes, MOST_DIFFERENCES, line);
  // If one run has only more than the other, the states have said so.
  return cells.every((nodes) => nodes.length > 0) ? [["places", ...cells.map(cell)]] : [];
}

/** Its address and the head's mark only serve to pin things to it. */
function kindOfNode({ pools, labels }) {
  const amounts = pools.filter(({ resource }) => !resource.name.startsWith("node:"));
  return JSON.stringify([amounts.map(({ resource, total }) => [resource.name, total]), labels]);
}

function equalNodesNote(scene) {
  const sets = gather(scene.nodes, kindOfNode).filter((nodes) => nodes.length > 1);
  const names = sets.slice(0, 2).map((nodes) => listText(nodes.map((node) => node.name)));
  const others = names[1] ? `, and so are ${names[1]}` : "";
  return (
    sets.length > 0 &&
    element(
      "p.dim.equal-nodes",
      `${names[0]} are equal${others}. Equal nodes are interchangeable unless something is pinned to one, ` +
        "so compare what shares a node, and not which node it is.",
    )
  );
}
