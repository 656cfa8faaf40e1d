// Amounts and names as the page shows them.

const MEMORY_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
const MOST_RANGES = 4;
const MOST_LISTED = 3;

function rounded(number, digits) {
  return String(Number(number.toFixed(digits)));
}

export function amountText(resource, amount) {
  if (!resource.is_memory || amount === 0) return rounded(amount, 4);
  const power = Math.max(0, Math.min(Math.floor(Math.log2(Math.abs(amount)) / 10), MEMORY_UNITS.length - 1));
  return `${rounded(amount / 1024 ** power, 2)} ${MEMORY_UNITS[power]}`;
}

export function countOf(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** `a, b and c`, or `a, b, c and 7 more`. */
export function listText(names) {
  const shown =
    names.length > MOST_LISTED + 1
      ? [...names.slice(0, MOST_LISTED), `${names.length - MOST_LISTED} more`]
      : names;
  return shown.length < 2 ? shown.join() : `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}`;
}

/** A to Z, and then AA. */
export function letterOf(number) {
  return (number < 26 ? "" : letterOf(Math.floor(number / 26) - 1)) + String.fromCharCode(65 + (number % 26));
}

/** `0-3,7`. */
export function rangesText(numbers) {
  const runs = [];
  for (const number of [...numbers].sort((a, b) => a - b)) {
    if (runs.at(-1)?.[1] === number - 1) runs.at(-1)[1] = number;
    else runs.push([number, number]);
  }
  const parts = runs
    .slice(0, MOST_RANGES)
    .map(([first, last]) => (first === last ? first : `${first}-${last}`));
  return parts.join() + (runs.length > MOST_RANGES ? ",…" : "");
}

/** `pg[0-3]`, for bundles of one group. */
export function bundlesName(bundles) {
  return `${bundles[0].group.name}[${rangesText(bundles.map((bundle) => bundle.index))}]`;
}

export function bundleShape(group, index) {
  return group.shapes[group.shape_of[index]];
}

/** `4 × {GPU 1}, 1 × {CPU 2}`. */
export function groupShape(group) {
  const counts = group.shapes.map(() => 0);
  for (const shape of group.shape_of) counts[shape] += 1;
  const parts = group.shapes.slice(0, 4).map((shape, at) => `${counts[at]} × ${shape}`);
  return `${group.strategy} ${parts.join(", ")}${group.shapes.length > parts.length ? ", …" : ""}`;
}

/** `GPU 0, GPU 1 (0.5)`. */
export function devicesText(shares) {
  return shares
    .filter((share) => share.device >= 0)
    .map(({ resource, device, amount }) => `${resource.name} ${device}${amount < 1 ? ` (${amount})` : ""}`)
    .join(", ");
}
