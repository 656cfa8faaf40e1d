// Finds every name that the page shows, in the form in which it shows it.

import { bundlesName } from "./words.js";

// `w[0-3,7]`, `rank 0-3` and `r0`. A list that was cut short ends in an ellipsis.
const NUMBERED = /^(.*\[|rank |r)(\d+(?:-\d+)?(?:,\d+(?:-\d+)?)*)(?:,…)?(\]?)$/su;

function namesOfWork({ name, plan, rank, sets }) {
  const ranks = rank
    ? [`r${rank.number}`, `rank ${rank.number}`, `${rank.name}[${rank.number}]`, rank.name]
    : [];
  return [name, plan.name, ...ranks, ...sets];
}

function namesOfBundle(bundle) {
  return [bundle.group.name, bundlesName([bundle])];
}

function namesOfGroup({ name, shape_of, state }) {
  return state === "CREATED" ? [name] : [name, ...shape_of.map((_, index) => `${name}[${index}]`)];
}

function namesOfHost({ name, users, locks }) {
  return [name, ...users.map((user) => user.name), ...locks.map((lock) => lock.owner)];
}

function namesOnNode(node) {
  return [
    node.name,
    node.ip ?? "",
    ...node.bundles.flatMap(namesOfBundle),
    ...[...node.running, ...node.ended].flatMap(namesOfWork),
    ...node.lost.bundles.flatMap(namesOfBundle),
    ...node.lost.work.flatMap(namesOfWork),
  ];
}

/** Resources and labels, which nearly every node has a part of a name in common with. */
function traitsOf({ pools, labels }) {
  return [
    ...pools.map((pool) => pool.resource.name),
    ...labels.flatMap(([key, value]) => [key, value, `${key}=${value}`]),
  ];
}

/** Whether a name is the whole query, or one of the numbers that it lists. */
function wholeNameTest(query) {
  const [, stem, numbers, end] = query.match(NUMBERED) ?? [];
  const ranges = numbers?.split(",").map((range) => range.split("-").map(Number)) ?? [];
  return (name) => {
    if (name === query) return true;
    if (ranges.length === 0 || !name.startsWith(stem) || !name.endsWith(end)) return false;
    const digits = name.slice(stem.length, name.length - end.length);
    return /^\d+$/.test(digits) && ranges.some((range) => range[0] <= digits && digits <= range.at(-1));
  };
}

/** A whole name finds only itself, so that `gpu-1` is not lost among `gpu-10` to `gpu-199`. */
export class Search {
  constructor(scene, query) {
    this.isOn = query !== "";
    this.test = () => false;
    if (!this.isOn) return;
    this.isWhole = wholeNameTest(query);
    this.test = this.isWhole;
    const hasWhole =
      scene.nodes.some((node) => this.node(node)) ||
      scene.work.some((work) => this.work(work)) ||
      scene.groups.some((group) => this.group(group)) ||
      scene.hosts.some((host) => this.host(host));
    // A tile shortens a long name to `…[12]`.
    const part = query.toLowerCase().replace(/^…/u, "");
    if (!hasWhole) this.test = (name) => name.toLowerCase().includes(part);
  }

  name(name) {
    return this.test(name);
  }
  work(work) {
    return this.isOn && namesOfWork(work).some(this.test);
  }
  bundle(bundle) {
    return this.isOn && namesOfBundle(bundle).some(this.test);
  }
  group(group) {
    return this.isOn && namesOfGroup(group).some(this.test);
  }
  host(host) {
    return this.isOn && namesOfHost(host).some(this.test);
  }
  node(node) {
    return this.isOn && (namesOnNode(node).some(this.test) || traitsOf(node).some(this.isWhole));
  }
}

export function foundIf(target, isFound) {
  if (isFound) target.classList.add("found");
  return target;
}

/** So that no cap on a list hides what was found. */
export function foundFirst(items, isFound) {
  return [...items.filter(isFound), ...items.filter((item) => !isFound(item))];
}

/** Highlights the query where sentences have it, and leaves the page's elements as they are. */
export function highlightText(roots, query) {
  const ranges = [];
  for (const root of query ? roots : []) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      const { data } = walker.currentNode;
      for (let at = data.indexOf(query); at >= 0; at = data.indexOf(query, at + query.length)) {
        const range = new Range();
        range.setStart(walker.currentNode, at);
        range.setEnd(walker.currentNode, at + query.length);
        ranges.push(range);
      }
    }
  }
  CSS.highlights?.set("found", new Highlight(...ranges));
}
