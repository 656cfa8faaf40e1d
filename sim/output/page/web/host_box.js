// A machine whose GPUs several jobs or Ray nodes share, as a box.

import { coloured } from "./colours.js";
import { capped, element, titled } from "./dom.js";
import { foundIf } from "./search.js";

const MOST_USERS = 4;

export function hostBox(host, search) {
  const gpus = Array.from({ length: host.gpus }, (_, gpu) => ({
    name: `GPU ${gpu}`,
    users: host.users.filter((user) => user.gpus.includes(String(gpu))),
    owners: host.locks.filter((lock) => lock.gpu === gpu).map((lock) => lock.owner),
  }));
  const isShared = gpus.some(({ users }) => users.length > 1);
  return element(
    isShared ? "article.node.host.witness" : "article.node.host",
    element(
      "header",
      foundIf(element("b.host-name", host.name), search.name(host.name)),
      element("span.tag", "host"),
      isShared && element("span.tag.bad", "a GPU is given out twice"),
    ),
    element(
      "div.devices",
      gpus.map((gpu) => hostGpu(gpu, search)),
    ),
  );
}

function hostGpu({ name, users, owners }, search) {
  const share = (user) => {
    const slice = coloured(element("span.share", element("span", user.name)), user);
    slice.style.flex = 1;
    return foundIf(titled(slice, user.name), search.name(user.name));
  };
  const lock = owners.length > 0 && `lock: ${owners.join(", ")}`;
  return element(
    "div.device",
    element(users.length > 1 ? "div.tile.clash" : "div.tile", capped(users, MOST_USERS, share)),
    element("span.device-name", name),
    lock &&
      foundIf(
        titled(element("span.device-name", lock), lock),
        owners.some((owner) => search.name(owner)),
      ),
  );
}
