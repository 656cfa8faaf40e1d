// One node as a box.

import { coloured } from "./colours.js";
import { button, capped, element, keyed, titled } from "./dom.js";
import { partsOfDevices, partsOfPool } from "./film.js";
import { showDetails } from "./node_details.js";
import { amountText, bundleName, bundleShape, devicesText } from "./words.js";

const MOST_ROWS = 10;
const MOST_DEVICES = 32;

export function nodeBox(node, isWitness) {
  const name = button("node-name", () => showDetails(node), node.name);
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
      capped(node.pools, MOST_ROWS, (pool) => poolRow(node, pool)),
    ),
    node.pools.filter((pool) => pool.resource.is_device).map((pool) => deviceGrid(node, pool)),
    element(
      "div.contents",
      capped(node.bundles, MOST_ROWS, bundleRow),
      workRow("", node.loose),
      workRow("ran here", node.ended),
    ),
  );
  box.classList.toggle("witness", isWitness);
  return box;
}

function slice(spec, part, whole, ...children) {
  const made = coloured(element(spec, ...children), part.group);
  made.style.width = `${(100 * part.amount) / whole}%`;
  return made;
}

function poolRow(node, pool) {
  const { resource, used, total } = pool;
  const slices = partsOfPool(node, pool).map((part) =>
    titled(
      slice("span", part, total),
      `${part.group?.name ?? "in no group"}: ${amountText(resource, part.amount)}`,
    ),
  );
  return [
    titled(element("span.resource", resource.name), resource.name),
    element("span.bar", slices),
    element("span.amount", `${amountText(resource, used)} / ${amountText(resource, total)}`),
  ];
}

function deviceGrid(node, pool) {
  const draw = (parts, device) => {
    const name = `${pool.resource.name} ${device}`;
    const tile = element("div.tile", parts.slice(0, MOST_DEVICES).map(shareSlice(pool.resource)));
    tile.setAttribute("role", "img");
    tile.setAttribute(
      "aria-label",
      `${name}: ${[...tile.children].map((s) => s.title).join("; ") || "free"}`,
    );
    return element("div.device", tile, element("span.device-name", name));
  };
  return element("div.devices", capped(partsOfDevices(node, pool), MOST_DEVICES, draw));
}

function shareSlice(resource) {
  return (part) => {
    const { work, group } = part;
    const amount = amountText(resource, part.amount);
    const whole = work ? work.name : "";
    const label = work?.rank ? `r${work.rank.number}` : part.amount < 1 ? amount.slice(1) : whole;
    const made = slice(work ? "span.share" : "span.share.spare", part, 1, element("span", label));
    return titled(
      made,
      work ? `${amount} held by ${work.name}` : `${amount} reserved by ${group.name}, unused`,
    );
  };
}

function bundleRow(bundle) {
  const shape = bundleShape(bundle.group, bundle.index);
  const name = titled(
    element("span.bundle-name", bundleName(bundle)),
    `${shape} ${devicesText(bundle.shares)}`,
  );
  const inside =
    bundle.work.length > 0 ? capped(bundle.work, MOST_ROWS, workPill) : element("span.dim", shape);
  return coloured(element("div.bundle", name, inside), bundle.group);
}

function workRow(label, work) {
  const pills = capped(work, MOST_ROWS, workPill);
  return work.length > 0 && element("div.work-row", label && element("span.dim", label), pills);
}

function workPill(work) {
  const pill = element(
    `span.work.${work.state.toLowerCase()}`,
    element("span.work-name", work.name),
    work.rank && element("b.rank", `rank ${work.rank.number}`),
    work.blocked && work.state === "RUNNING" && element("i", "waits"),
    work.state === "DEAD" && element("i", "dead"),
  );
  const facts = [
    `${work.plan.kind} ${work.name} ${work.plan.asks}`,
    work.state,
    devicesText(work.devices),
    work.why,
  ];
  return titled(coloured(pill, work.group), facts.filter(Boolean).join(", "));
}
