// A map of all nodes, for clusters with more of them than one page of boxes holds.

import { colourVariable } from "./colours.js";
import { element } from "./dom.js";
import { partsOfPool } from "./frames.js";
import { countOf } from "./words.js";

const MAP_WIDTH = 1600;
const MAP_AREA = MAP_WIDTH * 220;
const LARGEST_CELL = 32;

/** A cell for each node, filled by who holds its devices, or else its first resource. */
export function overview(nodes, shown, witnesses, onPick) {
  const cell = Math.max(2, Math.min(LARGEST_CELL, Math.floor(Math.sqrt(MAP_AREA / nodes.length))));
  const columns = Math.floor(MAP_WIDTH / cell);
  const canvas = element("canvas.overview");
  canvas.width = MAP_WIDTH;
  canvas.height = Math.ceil(nodes.length / columns) * cell;
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", `A map of ${countOf(nodes.length, "node")}`);

  const paint = painterOf(canvas);
  const side = cell - Math.ceil(cell / 8);
  nodes.forEach((node, at) => {
    const [x, y] = [(at % columns) * cell, Math.floor(at / columns) * cell];
    if (shown.has(node)) paint("--text", x, y + side, cell, cell - side);
    paint(node.state === "DEAD" ? "--bad" : "--line", x, y, side, side);
    const pool = node.pools.find(({ resource }) => resource.is_device) ?? node.pools[0];
    let top = y + side;
    for (const part of pool ? partsOfPool(node, pool) : []) {
      const height = Math.min(top - y, (side * part.amount) / pool.total);
      top -= height;
      paint(colourVariable(part.group), x, top, side, height);
    }
    if (witnesses.has(node.id)) paint("--bad", x + side / 4, y + side / 4, side / 2, side / 2);
  });

  const positionAt = (event) => {
    const scale = MAP_WIDTH / canvas.clientWidth / cell;
    const column = Math.min(columns - 1, Math.floor(event.offsetX * scale));
    return Math.floor(event.offsetY * scale) * columns + column;
  };
  canvas.addEventListener("mousemove", (event) => {
    canvas.title = nodes[positionAt(event)]?.name ?? "";
  });
  canvas.addEventListener("click", (event) => {
    if (nodes[positionAt(event)]) onPick(positionAt(event));
  });
  return canvas;
}

function painterOf(canvas) {
  const context = canvas.getContext("2d");
  const style = getComputedStyle(document.documentElement);
  const colours = {};
  return (variable, ...rectangle) => {
    colours[variable] ??= style.getPropertyValue(variable);
    context.fillStyle = colours[variable];
    context.fillRect(...rectangle);
  };
}
