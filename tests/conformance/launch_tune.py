"""Tune, with trials of an hour that may start actors."""

import time

import ray
from ray import tune

import probe


@ray.remote
class Child:
    def ready(self):
        return True


def trial(config):
    options = dict(config["children"])
    children = [Child.options(**options).remote() for _ in range(options.pop("count", 0))]
    ray.get([child.ready.remote() for child in children])
    time.sleep(3600)


settings = probe.settings()
resources = settings.get("resources_per_trial", settings.get("bundles"))
if isinstance(resources, list):
    resources = tune.PlacementGroupFactory(resources, settings.get("strategy", "PACK"))
config = tune.TuneConfig(
    num_samples=settings.get("num_samples", 1),
    max_concurrent_trials=settings.get("max_concurrent_trials"),
)
ray.init()
results = tune.Tuner(
    trial if resources is None else tune.with_resources(trial, resources),
    param_space={"children": settings.get("children", {})},
    tune_config=config,
    run_config=tune.RunConfig(verbose=0),
).fit()
for error in results.errors:
    raise error
