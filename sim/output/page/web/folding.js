// Many alike bundles or copies share one row, so that a box stays short.

import { rangesText } from "./words.js";

// Fewer than this are clearer one by one.
const FEWEST_FOLDED = 3;

/** Lists of the items that have one key, in the order of their first. */
export function gather(items, keyOf) {
  const lists = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!lists.has(key)) lists.set(key, []);
    lists.get(key).push(item);
  }
  return [...lists.values()];
}

function fold(items, keyOf) {
  return gather(items, keyOf).flatMap((list) =>
    list.length < FEWEST_FOLDED ? list.map((one) => [one]) : [list],
  );
}

function kindOfWork(work) {
  return [work.plan.id, work.state, work.blocked, work.rank?.name, work.block?.letter].join();
}

export function foldWork(work) {
  return fold(work, kindOfWork);
}

export function foldBundles(bundles) {
  return fold(bundles, ({ group, index, work }) =>
    [group.id, group.shape_of[index], ...work.map(kindOfWork)].join(),
  );
}

/** `w[0-3,7]`, for copies of one step. */
export function copiesName(copies) {
  const [{ name, plan }] = copies;
  return copies.length === 1
    ? name
    : `${plan.name}[${rangesText(copies.map((copy) => copy.id - plan.first))}]`;
}
