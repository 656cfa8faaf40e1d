"""For taking the weights, data and sockets out of a framework, and leaving what it asks of Ray."""

import importlib
import math
import os

import ray

import probe


class Anything:
    """For a model, a tokenizer or an engine."""

    def __init__(self, *_, **__):
        pass

    __call__ = classmethod(lambda cls, *_, **__: cls())

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return Anything()


# Ray drops a method's first parameter before it matches the arguments, so these name one.
def nothing(_self=None, *_, **__):
    pass


def answers(value):
    return lambda _self=None, *_, **__: value


def answers_later(value=None):
    async def answer(_self=None, *_, **__):
        return value

    return answer


def stop_in(worker):
    """A run has started once a worker with a device has stopped."""

    def stop(_):
        os.environ.pop("RANK", None)  # Only the ranks that were noted count.
        probe.stop()

    ray.get(worker.__ray_call__.remote(stop))


def device_mesh(_, mesh_shape, **__):
    """A rank outside torch's mesh has no groups, and fails when it asks for one."""
    if math.prod(mesh_shape) != int(os.environ["WORLD_SIZE"]):
        raise RuntimeError(f"the mesh {mesh_shape} is not the world")
    return Anything()


def replace(path, **members):
    """In `module` or `module:Class`, which may be an actor's."""
    module, _, name = path.partition(":")
    owner = importlib.import_module(module)
    owner = getattr(owner, name) if name else owner
    if hasattr(owner, "__ray_metadata__"):
        owner = owner.__ray_metadata__.modified_class
    for member, value in members.items():
        setattr(owner, member, value)
