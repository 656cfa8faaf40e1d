// What waits, and what has just happened, at one frame.

import { coloured } from "./colours.js";
import { capped, element, section } from "./dom.js";
import { copiesName, gather } from "./folding.js";
import { groupShape } from "./words.js";

const MOST_WAITERS = 20;
const UNPLACED_STATES = ["PENDING", "RESCHEDULING", "REJECTED"];

export function waitingPanel(scene) {
  const groups = scene.groups
    .filter((group) => UNPLACED_STATES.includes(group.state))
    .map((group) => ({ ...group, group, asks: groupShape(group) }));
  const waiters = [...groups, ...batchesOf(scene.work)];
  return section("waiting", "Not placed at this step", capped(waiters, MOST_WAITERS, waiterRow));
}

/** The copies of one step that are in one state share a row. */
function batchesOf(work) {
  const unplaced = work.filter(
    ({ state, node }) => UNPLACED_STATES.includes(state) || (state === "DEAD" && node < 0),
  );
  return gather(unplaced, ({ state, plan }) => `${state} ${plan.id}`).map((copies) => ({
    ...copies[0],
    name: copiesName(copies),
    asks: copies[0].plan.asks,
  }));
}

function waiterRow({ name, state, asks, why, group }) {
  const row = element(
    "div.waiter",
    element("div", element("b", name), " ", element("span.tag.state", state)),
    element("div", asks),
    why && element("div.dim", why),
  );
  return coloured(row, group);
}

export function eventsPanel({ broken, held, lines, unlisted }) {
  const items = [
    broken.map(({ text, happened }) => element("li.broken", `expected ${text}`, element("b", happened))),
    held.map(({ text }) => element("li.held", text)),
    lines.map((line) => element("li", line)),
    unlisted > 0 && element("li.more", `and ${unlisted} more`),
  ];
  const list = element("ul", items);
  return section("events", "In this step", list.childElementCount > 0 && list);
}
