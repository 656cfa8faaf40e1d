"""Serve, with each deployment an application, under enough load to reach its most replicas."""

import asyncio

import ray
from ray import serve

import probe


@ray.remote(num_cpus=0)
class Roll:
    def __init__(self):
        self.replicas = asyncio.Semaphore(0)

    async def sign(self):
        self.replicas.release()

    async def wait_for(self, count):
        for _ in range(count):
            await self.replicas.acquire()


@ray.remote
class Child:
    def ready(self):
        return True


class Replica:
    async def __init__(self, roll, children):
        options = dict(children)
        self.children = [Child.options(**options).remote() for _ in range(options.pop("count", 0))]
        for child in self.children:
            await child.ready.remote()
        await roll.sign.remote()

    async def __call__(self):
        await asyncio.Event().wait()


def application(options):
    options = dict(options)
    children = options.pop("children", {})
    if scaling := options.get("autoscaling_config"):
        hasty = {"target_ongoing_requests": 1, "upscale_delay_s": 0, "look_back_period_s": 11}
        options["autoscaling_config"] = {**scaling, **hasty}
    return serve.deployment(Replica, **options).bind(roll, children)


def most_replicas(options):
    return options.get("autoscaling_config", {}).get("max_replicas", options.get("num_replicas", 1))


settings = probe.settings()
deployments = settings.get("deployments", [settings])
ray.init()
roll = Roll.remote()
targets = [
    serve.RunTarget(application(options), f"app{index}", f"/{index}")
    for index, options in enumerate(deployments)
]
requests = [
    handle.remote()
    for handle, options in zip(serve.run_many(targets), deployments, strict=True)
    for _ in range(most_replicas(options) if "autoscaling_config" in options else 0)
]
ray.get(roll.wait_for.remote(sum(map(most_replicas, deployments))))
