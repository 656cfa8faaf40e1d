// The nodes of one run: a legend, a map and one page of boxes, so that any cluster costs about the same.

import { coloured } from "./colours.js";
import { button, capped, element, fill, keyed, titled } from "./dom.js";
import { hostBox } from "./host_box.js";
import { nodeBox } from "./node_box.js";
import { overview } from "./overview.js";
import { countOf, groupShape } from "./words.js";

const BOXES_ON_PAGE = 24;
const MOST_IN_LEGEND = 12;

/** `view` has the user's `filter`, `hidesIdle` and `page`, and `change` to alter them. */
export function drawCluster(root, scene, view) {
  const witnesses = new Set(scene.frame.broken.flatMap((broken) => broken.nodes));
  const nodes = selectNodes(scene, view);
  const pages = Math.ceil(nodes.length / BOXES_ON_PAGE);
  if (pages > 1) nodes.sort((a, b) => witnesses.has(b.id) - witnesses.has(a.id));
  const page = Math.max(0, Math.min(view.page, pages - 1));
  const shown = nodes.slice(page * BOXES_ON_PAGE, (page + 1) * BOXES_ON_PAGE);
  const goTo = (position) => {
    view.change({ page: Math.floor(position / BOXES_ON_PAGE) });
    root.querySelector(`[data-key="node-${nodes[position].id}"]`).focus();
  };
  fill(
    root,
    legend(scene, view),
    pages > 1 && overview(nodes, new Set(shown), witnesses, goTo),
    (pages > 1 || nodes.length < scene.nodes.length) && pager(page, pages, nodes.length, scene, view),
    element(
      "div.nodes",
      capped(selectHosts(scene, view), BOXES_ON_PAGE, hostBox),
      shown.map((node) => nodeBox(node, witnesses.has(node.id))),
    ),
  );
}

function namesOn(node) {
  const work = [...node.running, ...node.ended];
  return [
    node.name,
    node.ip,
    ...node.bundles.map((bundle) => bundle.group.name),
    ...work.flatMap((one) => [one.name, one.plan.name]),
    ...work.filter((one) => one.rank).map((one) => `rank ${one.rank.number}`),
  ];
}

/** A whole name finds only itself, so that `gpu-1` is not lost among `gpu-10` to `gpu-199`. */
function selectNodes(scene, { filter, hidesIdle }) {
  const nodes = scene.nodes.filter((node) => !hidesIdle || node.bundles.length + node.running.length > 0);
  if (filter === "") return nodes;
  const exact = nodes.filter((node) => namesOn(node).includes(filter));
  if (exact.length > 0 || scene.groups.some((group) => group.name === filter)) return exact;
  const part = filter.toLowerCase();
  return nodes.filter((node) => namesOn(node).some((name) => name.toLowerCase().includes(part)));
}

function selectHosts(scene, { filter, hidesIdle }) {
  const isFound = ({ name }) => name.toLowerCase().includes(filter.toLowerCase());
  return scene.hosts.filter(
    (host) => (!hidesIdle || host.users.length > 0) && [host, ...host.users].some(isFound),
  );
}

function legend(scene, view) {
  const entry = (group) => {
    const isChosen = view.filter === group.name;
    const choose = () => view.change({ filter: isChosen ? "" : group.name, page: 0 });
    const made = button("group", choose, group.name, group.state !== "CREATED" && element("i", group.state));
    made.setAttribute("aria-pressed", isChosen);
    return keyed(titled(coloured(made, group), groupShape(group)), `group-${group.id}`);
  };
  const groups = scene.groups.filter((group) => group.state !== "REMOVED");
  const hasDevices = scene.nodes.some((node) => node.pools.some((pool) => pool.resource.is_device));
  const ranks = scene.work.some((work) => work.rank) && element("span", "· r0 is rank 0");
  const key = (spec, text) => [element(spec), text];
  return element(
    "div.legend",
    capped(groups, MOST_IN_LEGEND, entry),
    hasDevices &&
      element("span.key", key("span.share", "in use"), key("span.share.spare", "only reserved"), ranks),
  );
}

function pager(page, pages, count, scene, view) {
  const turn = (label, to) => {
    const isPossible = to >= 0 && to < pages;
    const made = keyed(
      button("turn", () => isPossible && view.change({ page: to }), `${label} nodes`),
      label,
    );
    made.setAttribute("aria-disabled", !isPossible);
    return made;
  };
  const first = page * BOXES_ON_PAGE;
  const range = pages > 1 ? `${first + 1}–${Math.min(first + BOXES_ON_PAGE, count)} of ` : "";
  const found = count < scene.nodes.length ? `${count} found among ` : "";
  return element(
    "div.pager",
    pages > 1 && [turn("Previous", page - 1), turn("Next", page + 1)],
    element("span.dim", range + found + countOf(scene.nodes.length, "node")),
  );
}
