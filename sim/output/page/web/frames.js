// Rebuilds the state of a run at any frame from the changes that sim/output/page/frames.cc wrote.

import { letterOf } from "./words.js";

export class Frames {
  constructor(run) {
    this.run = run;
    this.rewind();
  }

  rewind() {
    this.position = -1;
    this.nodes = [];
    this.hosts = [];
    this.groups = [];
    this.bundles = [];
    this.work = [];
    this.rankings = [];
    this.blocks = new Map();
    this.lost = [];
  }

  /** Keeps what each node that dies in this frame had on it. */
  noteLosses(frame) {
    const dying = new Set(frame.nodes.filter((node) => node.state === "DEAD").map((node) => node.id));
    if (dying.size === 0) return;
    for (const id of dying) this.lost[id] = { bundles: [], work: [], position: this.position };
    for (const bundle of this.bundles.flat())
      if (dying.has(bundle.node)) this.lost[bundle.node].bundles.push(bundle);
    for (const work of this.work.filter(Boolean)) {
      if (work.state === "RUNNING" && dying.has(work.node)) this.lost[work.node].work.push(work);
    }
  }

  seek(position) {
    if (position < this.position) this.rewind();
    while (this.position < position) {
      this.position += 1;
      const frame = this.run.frames[this.position];
      this.noteLosses(frame);
      for (const block of frame.blocks ?? []) {
        // Several expectations may be about the same ranks.
        if (!this.blocks.get(block.name)?.is_broken) this.blocks.set(block.name, block);
      }
      for (const node of frame.nodes) this.nodes[node.id] = node;
      for (const host of frame.hosts) this.hosts[host.id] = host;
      for (const group of frame.groups) this.groups[group.id] = group;
      for (const work of frame.work) this.work[work.id] = work;
      for (const ranking of frame.ranks) this.rankings[ranking.id] = ranking;
      for (const bundle of frame.bundles) {
        this.bundles[bundle.group] ??= [];
        this.bundles[bundle.group][bundle.index] = bundle;
      }
    }
  }

  /** The nodes with all that is on them, the groups and the work, at this frame. */
  sceneAt(position) {
    this.seek(position);
    // These lists have holes where something has yet to appear, which `map` keeps and `filter` drops.
    const nodes = this.nodes.map((record) => this.nodeOf(record));
    const groups = this.groups.map((record) => ({ ...this.run.groups[record.id], ...record, bundles: [] }));
    for (const record of this.bundles.flat()) {
      if (record.node < 0) continue;
      const group = groups[record.group];
      const bundle = { group, index: record.index, shares: this.sharesOf(record.shares), work: [] };
      group.bundles[record.index] = bundle;
      nodes[record.node].bundles.push(bundle);
    }
    const work = this.work.map((record) => this.workOf(record, groups));
    for (const one of work.filter(Boolean)) if (one.node >= 0) seat(one, nodes[one.node]);
    for (const { name, ranks } of this.rankings.filter(Boolean)) {
      ranks.forEach(([id, local], number) => {
        work[id].rank ??= { name, number, local };
      });
    }
    const frame = this.run.frames[position];
    for (const id of frame.broken.flatMap((broken) => broken.work)) if (work[id]) work[id].isWitness = true;
    this.lost.forEach((lost, id) => {
      if (nodes[id].state === "DEAD") nodes[id].lost = this.lossOf(lost, groups, work);
    });
    return {
      frame,
      blocks: [...this.blocks.values()].map((record, at) => blockOf(record, at, nodes, work)),
      nodes: nodes.filter((node) => node.state !== "NOT_JOINED"),
      hosts: this.hosts,
      groups: groups.filter(Boolean),
      work: work.filter(Boolean),
    };
  }

  nodeOf(record) {
    const node = this.run.nodes[record.id];
    const type = this.run.types[node.type];
    const pools = type.totals.map((total, at) => ({
      resource: this.run.resources[total.resource],
      total: total.amount,
      // A program may ask for a node's address only after this frame.
      used: record.used[at] ?? 0,
      ids: record.ids?.[at],
    }));
    const contents = { bundles: [], running: [], loose: [], ended: [], lost: { bundles: [], work: [] } };
    return { ...node, ...record, labels: type.labels, pools, ...contents };
  }

  /** Work that stays dead is listed where it ended, like any other. */
  lossOf(lost, groups, work) {
    return {
      isNew: lost.position === this.position,
      bundles: lost.bundles.map(({ group, index }) => ({ group: groups[group], index, work: [] })),
      work: lost.work
        .filter(({ id, node }) => work[id].node !== node)
        .map(({ id }) => ({ ...work[id], state: "LOST", why: "its node died" })),
    };
  }

  workOf(record, groups) {
    const plan = this.run.plans[this.run.plan_of[record.id]];
    const name = plan.numbered ? `${plan.name}[${record.id - plan.first}]` : plan.name;
    const devices = this.sharesOf(record.devices);
    return { ...record, name, plan, group: groups[record.group], devices, sets: [] };
  }

  sharesOf(rows) {
    return rows.map(([resource, device, amount]) => ({
      resource: this.run.resources[resource],
      device,
      amount,
    }));
  }
}

/** Ranks or workers that an expectation wants together, with where they were when it was judged. */
function blockOf(record, number, nodes, work) {
  const letter = letterOf(number);
  const block = { ...record, letter, title: `set ${letter}`, nodes: record.nodes.map((id) => nodes[id]) };
  for (const member of record.work.map((id) => work[id]).filter(Boolean)) {
    member.sets.push(block.title);
    if (!member.block || (block.is_broken && !member.block.is_broken)) member.block = block;
  }
  return block;
}

function seat(work, node) {
  if (work.state !== "RUNNING") {
    node.ended.push(work);
    return;
  }
  node.running.push(work);
  const bundles = work.bundles.map((index) => work.group?.bundles[index]).filter(Boolean);
  for (const bundle of bundles) bundle.work.push(work);
  if (bundles.length === 0) node.loose.push(work);
}

/** How much of a node's pool each group has reserved, and then what is held outside of groups. */
export function partsOfPool(node, pool) {
  const reserved = new Map();
  let outside = pool.used;
  for (const { group, shares } of node.bundles) {
    for (const share of shares) {
      if (share.resource !== pool.resource) continue;
      reserved.set(group, (reserved.get(group) ?? 0) + share.amount);
      outside -= share.amount;
    }
  }
  const parts = [...reserved].map(([group, amount]) => ({ group, amount }));
  return outside > SMALLEST_AMOUNT ? [...parts, { amount: outside }] : parts;
}

/** For each device of a pool: the shares that work holds, and then those that bundles only reserve. */
export function partsOfDevices(node, pool) {
  const devices = Array.from({ length: Math.ceil(pool.total) }, () => []);
  const on = (share) => (share.resource === pool.resource ? devices[share.device] : undefined);
  for (const work of node.running) {
    for (const share of work.devices) on(share)?.push({ group: work.group, work, amount: share.amount });
  }
  const reserved = devices.map(() => new Map());
  for (const { group, shares } of node.bundles) {
    for (const share of shares.filter(on)) {
      reserved[share.device].set(group, (reserved[share.device].get(group) ?? 0) + share.amount);
    }
  }
  return devices.map((held, device) => [
    ...[...reserved[device]].flatMap(([group, amount]) => {
      const inside = held.filter((part) => part.group === group);
      const spare = inside.reduce((left, part) => left - part.amount, amount);
      return spare > SMALLEST_AMOUNT ? [...inside, { group, amount: spare }] : inside;
    }),
    ...held.filter((part) => !reserved[device].has(part.group)),
  ]);
}

// Half of Ray's unit: anything less is an error of rounding.
const SMALLEST_AMOUNT = 0.00005;
