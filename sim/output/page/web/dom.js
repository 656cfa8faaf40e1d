// Small builders. Text enters the page only as text nodes, so no name can become markup.

const MOST_TABLE_ROWS = 2000;

/** `spec` is a tag with its classes, such as "span.pill.dim". Empty children are left out. */
export function element(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  return fill(made, ...children);
}

export function fill(parent, ...children) {
  parent.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child) parent.append(child);
  }
  return parent;
}

export function byId(id) {
  return document.getElementById(id);
}

export function button(spec, onClick, ...children) {
  const made = element(`button.${spec}`, ...children);
  made.type = "button";
  made.addEventListener("click", onClick);
  return made;
}

export function titled(target, title) {
  target.title = title;
  return target;
}

export function section(spec, title, ...children) {
  const body = children.flat(Infinity).filter(Boolean);
  return body.length > 0 && element(`section.${spec}`, element("h3", title), body);
}

/** What opens on a click. Nothing, if there is nothing to show. */
export function folded(title, ...children) {
  const body = children.flat(Infinity).filter(Boolean);
  return body.length > 0 && element("details", element("summary", title), body);
}

export function table(headings, rows) {
  const row = (tag, cells) =>
    element(
      "tr",
      cells.map((cell) => element(tag, cell)),
    );
  const body = rows.slice(0, MOST_TABLE_ROWS).map((cells) => row("td", cells));
  const rest = rows.length > body.length && element("span.more", `and ${rows.length - body.length} more`);
  return rows.length > 0 && [element("table", row("th", headings), body), rest];
}

/** Draws the first `most` items, and counts the rest. */
export function capped(items, most, draw) {
  const rest = items.length - most;
  return [items.slice(0, most).map(draw), rest > 0 && element("span.more", `and ${rest} more`)];
}

/** Marks a control that is drawn afresh for each frame, so that `keepingFocus` finds it again. */
export function keyed(target, key) {
  target.dataset.key = key;
  return target;
}

export function keepingFocus(root, redraw) {
  const key = root.contains(document.activeElement) && document.activeElement.dataset.key;
  redraw();
  if (key) root.querySelector(`[data-key="${key}"]`)?.focus({ preventScroll: true });
}
