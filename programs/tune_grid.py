"""Eight trials of ten minutes. The argument is the number of GPUs for each."""

import sys
import time

import ray
from ray import tune


def trial(config):
    time.sleep(600)
    tune.report({"loss": (config["x"] - 3) ** 2})


ray.init()
trainable = tune.with_resources(trial, {"cpu": 1, "gpu": int(sys.argv[1])})
results = tune.Tuner(trainable, param_space={"x": tune.grid_search(list(range(8)))}).fit()
assert results.get_best_result("loss", "min").config == {"x": 3}
