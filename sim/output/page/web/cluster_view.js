// The nodes of one run: a legend, a map and one page of boxes, so that any cluster costs about the same.

import { coloured } from "./colours.js";
import { button, capped, element, fill, keyed, titled } from "./dom.js";
import { hostBox } from "./host_box.js";
import { nodeBox } from "./node_box.js";
import { overview } from "./overview.js";
import { foundFirst, foundIf } from "./search.js";
import { countOf, groupShape } from "./words.js";

const BOXES_ON_PAGE = 24;
const MOST_IN_LEGEND = 12;

/** `view` has the user's `filter`, `hidesIdle` and `page`, and `change` to alter them. */
export function drawCluster(root, scene, view, search, waiters) {
  const witnesses = new Set(scene.frame.broken.flatMap((broken) => broken.nodes));
  const nodes = selectNodes(scene, view, search);
  const hosts = selectHosts(scene, view, search);
  const pages = Math.ceil(nodes.length / BOXES_ON_PAGE);
  const urgency = (node) => (witnesses.has(node.id) ? 2 : Number(isDying(node)));
  if (pages > 1) nodes.sort((a, b) => urgency(b) - urgency(a));
  const page = Math.max(0, Math.min(view.page, pages - 1));
  const shown = nodes.slice(page * BOXES_ON_PAGE, (page + 1) * BOXES_ON_PAGE);
  const goTo = (position) => {
    view.change({ page: Math.floor(position / BOXES_ON_PAGE) });
    root.querySelector(`[data-key="node-${nodes[position].id}"]`).focus();
  };
  fill(
    root,
    legend(scene, view, search),
    pages > 1 && overview(nodes, new Set(shown), witnesses, goTo),
    (pages > 1 || nodes.length < scene.nodes.length) && pager(page, pages, nodes.length, scene, view),
    search.isOn &&
      nodes.length + hosts.length === 0 &&
      element("p.not-found", whyNotFound(scene, search, waiters)),
    element(
      "div.nodes",
      capped(hosts, BOXES_ON_PAGE, (host) => hostBox(host, search)),
      shown.map((node) => nodeBox(node, witnesses.has(node.id), search)),
    ),
  );
}

/** A node that the autoscaler stopped had nothing on it, and is merely idle. */
function isDying({ state, lost, ended }) {
  const hasLost = lost.bundles.length + lost.work.length > 0 || ended.some((work) => work.state === "DEAD");
  return state === "DRAINING" || (state === "DEAD" && (hasLost || lost.isNew));
}

function selectNodes(scene, { hidesIdle }, search) {
  const isBusy = (node) => node.bundles.length + node.running.length > 0 || isDying(node);
  return scene.nodes.filter((node) => (search.isOn ? search.node(node) : !hidesIdle || isBusy(node)));
}

function selectHosts(scene, { hidesIdle }, search) {
  return scene.hosts.filter((host) =>
    search.isOn ? search.host(host) : !hidesIdle || host.users.length > 0,
  );
}

function whyNotFound(scene, search, waiters) {
  if (waiters.some((one) => one.isFound))
    return "It is on no node: it is highlighted under “Not placed at this step”.";
  const known =
    scene.groups.find((group) => search.group(group)) ?? scene.work.find((work) => search.work(work));
  return known ? `${known.name} is ${known.state}, and on no node.` : "Nothing has that name at this step.";
}

function legend(scene, view, search) {
  const entry = (group) => {
    const isChosen = view.filter === group.name;
    const choose = () => view.change({ filter: isChosen ? "" : group.name, page: 0 });
    const made = button("group", choose, group.name, group.state !== "CREATED" && element("i", group.state));
    made.setAttribute("aria-pressed", isChosen);
    foundIf(made, search.group(group) && !isChosen);
    return keyed(titled(coloured(made, group), groupShape(group)), `group-${group.id}`);
  };
  const present = scene.groups.filter((group) => group.state !== "REMOVED");
  // Of many, those that wait have a card, and no colour in the boxes yet.
  const groups = present.filter((group) => present.length <= MOST_IN_LEGEND || group.state !== "PENDING");
  const hasDevices = scene.nodes.some((node) => node.pools.some((pool) => pool.resource.is_device));
  const ranks = scene.work.some((work) => work.rank) && element("span", "· r0 is rank 0");
  const key = (spec, text) => [element(spec), text];
  return element(
    "div.legend",
    capped(
      groups.length > MOST_IN_LEGEND ? foundFirst(groups, (group) => search.group(group)) : groups,
      MOST_IN_LEGEND,
      entry,
    ),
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
