// What waits, what belongs together, and what has just happened, at one frame.

import { coloured } from "./colours.js";
import { button, capped, element, keyed, section } from "./dom.js";
import { copiesName, gather } from "./folding.js";
import { foundFirst, foundIf } from "./search.js";
import { groupShape, listText } from "./words.js";

const MOST_WAITERS = 8;
const MOST_BLOCKS = 12;
const MOST_BREACHES = 6;
const MOST_ALIKE_LINES = 4;
const UNPLACED_STATES = ["PENDING", "RESCHEDULING", "REJECTED"];

/** What asks for the same, and waits for the same reason, shares a card. */
export function waitersIn(scene, search) {
  const groups = scene.groups
    .filter((group) => UNPLACED_STATES.includes(group.state))
    .map((group) => ({ ...group, group, asks: groupShape(group), isFound: search.group(group) }));
  const reasonOf = ({ name, why }) => (why?.startsWith(name) ? why.slice(name.length).trim() : why);
  const cards = gather([...groups, ...batchesOf(scene.work, search)], (one) =>
    JSON.stringify([one.state, one.asks, reasonOf({ ...one, name: one.firstName ?? one.name })]),
  );
  return cards.map((alike) => ({
    ...alike[0],
    members: foundFirst(alike, (one) => one.isFound),
    isFound: alike.some((one) => one.isFound),
  }));
}

export function waitingPanel(waiters) {
  const rows = capped(
    foundFirst(waiters, (one) => one.isFound),
    MOST_WAITERS,
    waiterRow,
  );
  return section("waiting", "Not placed at this step", rows);
}

function batchesOf(work, search) {
  const unplaced = work.filter(
    ({ state, node }) => UNPLACED_STATES.includes(state) || (state === "DEAD" && node < 0),
  );
  return gather(unplaced, ({ state, plan }) => `${state} ${plan.id}`).map((copies) => ({
    ...copies[0],
    firstName: copies[0].name,
    name: copiesName(copies),
    asks: copies[0].plan.asks,
    isFound: copies.some((copy) => search.work(copy)),
  }));
}

function waiterRow({ members, state, asks, why, group, isFound }) {
  const names = listText(members.map((one) => one.name));
  const row = element(
    "div.waiter",
    element("div", element("b", names), " ", element("span.tag.state", state)),
    element("div", members.length > 1 ? `${asks} each` : asks),
    why && element("div.dim", why),
  );
  return foundIf(coloured(row, group), isFound);
}

/** A set's button finds its members in the boxes. */
export function blocksPanel({ blocks }, search, view) {
  const row = ({ title, name, nodes, is_split, is_broken }) => {
    const isChosen = view.filter === title;
    const choose = button("set", () => view.change({ filter: isChosen ? "" : title, page: 0 }), title);
    choose.setAttribute("aria-pressed", isChosen);
    const places = gather(nodes, (node) => node.id).map((all) =>
      is_split ? `${all[0].name} (${all.length})` : all[0].name,
    );
    const made = element(
      is_broken ? "li.block.witness" : "li.block",
      keyed(choose, title),
      element("span", element("b", name), ` on ${listText(places)}`),
      is_split &&
        element(is_broken ? "span.tag.bad" : "span.tag.state", is_broken ? "split" : "unavoidably split"),
    );
    return foundIf(made, search.name(title));
  };
  const ranked = (all) =>
    foundFirst(
      foundFirst(all, (one) => one.is_split),
      (one) => search.name(one.title),
    );
  const lists = gather(blocks, (block) => block.rule).map((all) => [
    element("p.dim", all[0].rule),
    element("ul", capped(ranked(all), MOST_BLOCKS, row)),
  ]);
  return section("blocks", "What belongs together", lists);
}

/** Many lines in a row that differ only in their numbers become one. */
function foldLines(lines) {
  const runs = [];
  const shapeOf = (line) => line.replace(/\d+/g, "");
  for (const line of lines) {
    if (runs.length > 0 && shapeOf(runs.at(-1)[0]) === shapeOf(line)) runs.at(-1).push(line);
    else runs.push([line]);
  }
  return runs.flatMap((run) =>
    run.length > MOST_ALIKE_LINES ? `${run[0]} (and ${run.length - 1} like it)` : run,
  );
}

export function eventsPanel({ broken, held, lines, unlisted }) {
  const breach = (text) => element("b", text);
  const items = [
    broken.map(({ text, happened }) =>
      element("li.broken", `expected ${text}`, capped(happened, MOST_BREACHES, breach)),
    ),
    held.map(({ text }) => element("li.held", text)),
    foldLines(lines).map((line) => element("li", line)),
    unlisted > 0 && element("li.more", `and ${unlisted} more`),
  ];
  const list = element("ul", items);
  return section("events", "In this step", list.childElementCount > 0 && list);
}
