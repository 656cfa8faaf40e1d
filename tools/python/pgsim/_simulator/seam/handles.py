"""Actor handles, each of which keeps its actor in scope unless it is a weak one."""

from __future__ import annotations

from typing import Any

import ray
from ray.actor import ActorHandle

from ..runtime.actors import Actor
from ..runtime.members import current_member


def handle_for(actor: Actor, is_weak: bool) -> Any:
    handle = ActorHandle.__new__(ActorHandle)
    vars(handle).update(actor.handle_fields, _ray_original_handle=False, _ray_weak_ref=is_weak)
    if not is_weak:
        vars(handle)["_pgsim_scope"] = ray.ObjectRef(actor.scope.id)
    return handle


def install() -> None:
    construct = ActorHandle.__init__

    def init(self: Any, *arguments: Any, **keywords: Any) -> None:
        construct(self, *arguments, **keywords)
        member = current_member()
        if member is not None and (actor := member.cluster.actors.get(self._ray_actor_id.binary())):
            actor.handle_fields = dict(vars(self))
            vars(self)["_pgsim_scope"] = ray.ObjectRef(actor.scope.id)
            actor.first_hold = None

    ActorHandle.__init__ = init
