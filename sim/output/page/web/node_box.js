// One node as a box.

import { coloured } from "./colours.js";
import { button, capped, element, keyed, titled } from "./dom.js";
import { copiesName, foldBundles, foldWork } from "./folding.js";
import { partsOfDevices, partsOfPool } from "./frames.js";
import { showDetails } from "./node_details.js";
import { foundFirst, foundIf } from "./search.js";
import { amountText, bundleShape, bundlesName, rangesText } from "./words.js";

const MOST_ROWS = 10;
const MOST_DEVICES = 32;
const LONGEST_TILE_NAME = 7;
const SMALLEST_LABELLED_SHARE = 0.2;

export function nodeBox(node, isWitness, search) {
  const name = foundIf(
    button("node-name", () => showDetails(node), node.name),
    search.name(node.name),
  );
  // The resource named after its address only pins things to it.
  const pools = node.pools.filter((pool) => !pool.resource.name.startsWith("node:"));
  const box = element(
    `article.node.${node.state.toLowerCase()}`,
    element(
      "header",
      titled(keyed(name, `node-${node.id}`), "Show everything on this node"),
      node.id === 0 && node.name !== "head" && element("span.tag", "head"),
      node.state !== "ALIVE" && element("span.tag.state", node.state),
      isWitness && element("span.tag.bad", "breaks the expectation"),
      foundIf(element("span.address", node.ip), node.ip && search.name(node.ip)),
    ),
    element(
      "div.pools",
      capped(pools, MOST_ROWS, (pool) => poolRow(node, pool)),
    ),
    pools.filter((pool) => pool.resource.is_device).map((pool) => deviceGrid(node, pool, search)),
    element(
      "div.contents",
      bundleRows(node.bundles, search),
      workRow("", node.loose, search),
      node.lost.bundles.length + node.lost.work.length > 0 &&
        element(
          "div.lost",
          element("span.dim", "lost with it"),
          bundleRows(node.lost.bundles, search),
          workRow("", node.lost.work, search),
        ),
      workRow("ran here", node.ended, search),
    ),
  );
  box.classList.toggle("witness", isWitness);
  return box;
}

function poolRow(node, pool) {
  const { resource, used, total } = pool;
  const slices = partsOfPool(node, pool).map(({ group, amount }) => {
    const slice = coloured(element("span"), group);
    slice.style.width = `${(100 * amount) / total}%`;
    return titled(slice, `${group?.name ?? "in no group"}: ${amountText(resource, amount)}`);
  });
  return [
    titled(element("span.resource", resource.name), resource.name),
    element("span.bar", slices),
    element("span.amount", `${amountText(resource, used)} / ${amountText(resource, total)}`),
  ];
}

function deviceGrid(node, pool, search) {
  const draw = (parts, device) => {
    const id = pool.ids?.[device] ?? String(device);
    const name = `${pool.resource.name} ${device}${id === String(device) ? "" : ` = ${id}`}`;
    const tile = element(
      "div.tile",
      parts.slice(0, MOST_DEVICES).map((part) => shareSlice(pool.resource, part, search)),
    );
    tile.setAttribute("role", "img");
    tile.setAttribute(
      "aria-label",
      `${name}: ${[...tile.children].map((s) => s.title).join("; ") || "free"}`,
    );
    return element("div.device", tile, titled(element("span.device-name", name), name));
  };
  return element("div.devices", capped(partsOfDevices(node, pool), MOST_DEVICES, draw));
}

function shareSlice(resource, { work, group, amount }, search) {
  const size = amount < 1 ? String(Number(amount.toFixed(2))) : work && shortName(work);
  const label = amount >= SMALLEST_LABELLED_SHARE && (work?.rank ? `r${work.rank.number}` : size);
  const slice = coloured(element(work ? "span.share" : "span.share.spare", element("span", label)), group);
  slice.style.height = `${100 * amount}%`;
  const holder = work ? `held by ${work.name}` : `reserved by ${group.name}, unused`;
  if (work?.block && amount >= SMALLEST_LABELLED_SHARE) slice.dataset.set = work.block.letter;
  slice.classList.toggle("broken-set", Boolean(work?.block?.is_broken));
  foundIf(slice, work && search.work(work));
  return titled(slice, `${amountText(resource, amount)} ${holder}`);
}

/** Copies with a long name differ only in their number, which a tile would cut off. */
function shortName({ name, plan }) {
  return plan.numbered && name.length > LONGEST_TILE_NAME ? `…${name.slice(plan.name.length)}` : name;
}

function bundleRows(bundles, search) {
  const isFound = (row) =>
    row.some((bundle) => search.bundle(bundle) || bundle.work.some((work) => search.work(work)));
  const rows = foldBundles(bundles);
  return capped(rows.length > MOST_ROWS ? foundFirst(rows, isFound) : rows, MOST_ROWS, (row) =>
    bundleRow(row, search),
  );
}

function bundleRow(bundles, search) {
  const [{ group, index }] = bundles;
  const shape = bundleShape(group, index) + (bundles.length > 1 ? " each" : "");
  const work = new Set(bundles.flatMap((bundle) => bundle.work));
  const heading = element("span.bundle-name", element("b", bundlesName(bundles)), element("span.dim", shape));
  const row = coloured(element("div.bundle", heading, workPills([...work], search)), group);
  return foundIf(
    row,
    bundles.some((bundle) => search.bundle(bundle)),
  );
}

function workRow(label, work, search) {
  return (
    work.length > 0 && element("div.work-row", label && element("span.dim", label), workPills(work, search))
  );
}

function workPills(work, search) {
  const isFound = (copies) => copies.some((copy) => search.work(copy));
  const pills = foldWork(work);
  return capped(pills.length > MOST_ROWS ? foundFirst(pills, isFound) : pills, MOST_ROWS, (copies) =>
    foundIf(workPill(copies), isFound(copies)),
  );
}

function workPill(copies) {
  const [{ state, plan, rank, block, blocked, group, why }] = copies;
  const name = copiesName(copies);
  const pill = element(
    `span.work.${state.toLowerCase()}`,
    element("span.work-name", name),
    blocked && state === "RUNNING" && element("i", "waits"),
    state === "DEAD" && element("i", "dead"),
    rank && element("b.rank", `rank ${rangesText(copies.map((copy) => copy.rank.number))}`),
    block && element(block.is_broken ? "b.set-name.bad" : "b.set-name", block.title),
  );
  pill.classList.toggle("at-fault", !block?.is_broken && copies.some((copy) => copy.isWitness));
  return titled(
    coloured(pill, group),
    `${plan.kind} ${name} ${plan.asks} is ${state}${why ? `: ${why}` : ""}`,
  );
}
