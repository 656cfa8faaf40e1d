"""OpenRLHF's train_ppo_ray with its own flags, as far as its first request to an engine."""

import runpy
import sys

import openrlhf_without_weights
import probe

words = ["--actor.model_name_or_path", "policy", "--reward.model_name_or_path", "judge"]
for key, value in probe.settings().items():
    words += [f"--{key}"] if value is True else [f"--{key}", str(value)]
if "--algo.advantage.estimator" in words:
    words += ["--rollout.n_samples_per_prompt", "2"]
openrlhf_without_weights.prepare()
sys.argv[1:] = words
runpy.run_module("openrlhf.cli.train_ppo_ray", run_name="__main__")
