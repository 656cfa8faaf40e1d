// Each group has one of the colours that page.css defines; what is in no group is grey.

const GROUP_COLOURS = 10;

export function colourVariable(group) {
  return group ? `--group-${group.id % GROUP_COLOURS}` : "--no-group";
}

export function coloured(target, group) {
  target.style.setProperty("--colour", `var(${colourVariable(group)})`);
  return target;
}
