// Everything on one node, in a dialog: what a box leaves out or only shows under the pointer.

import { button, byId, element, fill, section, table } from "./dom.js";
import { amountText, bundleShape, bundlesName, devicesText } from "./words.js";

export function showDetails(node) {
  const dialog = byId("details");
  const title = element("h2", node.name);
  title.id = "details-title";
  const pools = node.pools.map(({ resource, used, total }) => [
    resource.name,
    ...[used, total - used, total].map((amount) => amountText(resource, amount)),
  ]);
  const bundles = node.bundles.map((bundle) => [
    bundlesName([bundle]),
    bundleShape(bundle.group, bundle.index),
    devicesText(bundle.shares),
  ]);
  const work = [...node.running, ...node.ended].map((one) => [
    one.name,
    [one.state, one.why].filter(Boolean).join(": "),
    one.plan.asks,
    one.group && `${one.group.name}[${one.bundles.join(",")}]`,
    devicesText(one.devices),
    one.rank && `${one.rank.name}[${one.rank.number}], local ${one.rank.local}`,
  ]);
  fill(
    dialog,
    element(
      "header",
      title,
      element("span.dim", `${node.state} ${node.ip}`),
      button("close", () => dialog.close(), "Close"),
    ),
    section("resources", "Resources", table(["Resource", "Used", "Free", "Total"], pools)),
    section("bundles", "Bundles", table(["Bundle", "Reserves", "Devices"], bundles)),
    section("tasks", "Work", table(["Name", "State", "Holds", "Bundle", "Devices", "Rank"], work)),
    section("labels", "Labels", table(["Key", "Value"], node.labels)),
  );
  dialog.showModal();
}
