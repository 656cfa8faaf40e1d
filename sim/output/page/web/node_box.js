// One node as a box.

import { coloured } from "./colours.js";
import { button, capped, element, keyed, titled } from "./dom.js";
import { copiesName, foldBundles, foldWork } from "./folding.js";
import { partsOfDevices, partsOfPool } from "./frames.js";
import { showDetails } from "./node_details.js";
import { amountText, bundleShape, bundlesName, rangesText } from "./words.js";

const MOST_ROWS = 10;
const MOST_DEVICES = 32;
const LONGEST_TILE_NAME = 7;
const SMALLEST_LABELLED_SHARE = 0.2;

export function nodeBox(node, isWitness) {
  const name = button("node-name", () => showDetails(node), node.name);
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
      element("span.address", node.ip),
    ),
    element(
      "div.pools",
      capped(pools, MOST_ROWS, (pool) => poolRow(node, pool)),
    ),
    pools.filter((pool) => pool.resource.is_device).map((pool) => deviceGrid(node, pool)),
    element(
      "div.contents",
      capped(foldBundles(node.bundles), MOST_ROWS, bundleRow),
      workRow("", node.loose),
      workRow("ran here", node.ended),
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

function deviceGrid(node, pool) {
  const draw = (parts, device) => {
    const id = pool.ids?.[device] ?? String(device);
    const name = `${pool.resource.name} ${device}${id === String(device) ? "" : ` = ${id}`}`;
    const tile = element(
      "div.tile",
      parts.slice(0, MOST_DEVICES).map((part) => shareSlice(pool.resource, part)),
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

function shareSlice(resource, { work, group, amount }) {
  const size = amount < 1 ? String(Number(amount.toFixed(2))) : work && shortName(work);
  const label = amount >= SMALLEST_LABELLED_SHARE && (work?.rank ? `r${work.rank.number}` : size);
  const slice = coloured(element(work ? "span.share" : "span.share.spare", element("span", label)), group);
  slice.style.height = `${100 * amount}%`;
  const holder = work ? `held by ${work.name}` : `reserved by ${group.name}, unused`;
  return titled(slice, `${amountText(resource, amount)} ${holder}`);
}

/** Copies with a long name differ only in their number, which a tile would cut off. */
function shortName({ name, plan }) {
  return plan.numbered && name.length > LONGEST_TILE_NAME ? `…${name.slice(plan.name.length)}` : name;
}

function bundleRow(bundles) {
  const [{ group, index }] = bundles;
  const shape = bundleShape(group, index) + (bundles.length > 1 ? " each" : "");
  const work = new Set(bundles.flatMap((bundle) => bundle.work));
  const heading = element("span.bundle-name", element("b", bundlesName(bundles)), element("span.dim", shape));
  return coloured(element("div.bundle", heading, workPills([...work])), group);
}

function workRow(label, work) {
  return work.length > 0 && element("div.work-row", label && element("span.dim", label), workPills(work));
}

function workPills(work) {
  return capped(foldWork(work), MOST_ROWS, workPill);
}

function workPill(copies) {
  const [{ state, plan, rank, blocked, group, why }] = copies;
  const name = copiesName(copies);
  const pill = element(
    `span.work.${state.toLowerCase()}`,
    element("span.work-name", name),
    blocked && state === "RUNNING" && element("i", "waits"),
    state === "DEAD" && element("i", "dead"),
    rank && element("b.rank", `rank ${rangesText(copies.map((copy) => copy.rank.number))}`),
  );
  return titled(
    coloured(pill, group),
    `${plan.kind} ${name} ${plan.asks} is ${state}${why ? `: ${why}` : ""}`,
  );
}
