"""One of verl's entry points with its own Hydra configuration, as far as its first batch."""

import importlib
import sys
from pathlib import Path

import verl

import probe
import verl_without_weights

# What verl needs to be told, and has no bearing on placement.
NEEDED = {
    "actor_rollout_ref.rollout.name": "vllm",
    "actor_rollout_ref.actor.use_dynamic_bsz": True,
    "actor_rollout_ref.rollout.agent.num_workers": 1,
    "algorithm.adv_estimator": "grpo",
    "trainer.logger": "[]",
}
SUPERVISED = {"trainer.logger": "[]"}
REWARD = {"reward.reward_model.rollout.name": "vllm", "reward.reward_model.model_path": "judge"}
TEACHER = {"distillation.teacher_models.teacher_model.model_path": "teacher"}
SEPARATE = {"actor_rollout_ref.rollout.checkpoint_engine.backend": "nccl"}
# verl checks Megatron's sizes itself only with batches of a fixed size.
MEGATRON = {
    "actor_rollout_ref.actor.use_dynamic_bsz": False,
    "actor_rollout_ref.actor.ppo_micro_batch_size_per_gpu": 1,
    "actor_rollout_ref.rollout.log_prob_micro_batch_size_per_gpu": 1,
}
FULLY_ASYNC = {"data.train_batch_size": 0}


def flattened(settings, prefix=""):
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


settings = dict(flattened(probe.settings()))
module = settings.pop("module", "verl.trainer.main_ppo")
assert settings.pop("version", verl.__version__) == verl.__version__
verl_without_weights.prepare(module)
is_megatron = any(".megatron." in key for key in settings)
overrides = {
    **(SUPERVISED if "sft" in module else NEEDED),
    **(REWARD if settings.get("reward.reward_model.enable") else {}),
    **(TEACHER if settings.get("distillation.enabled") else {}),
    **(SEPARATE if settings.get("trainer.v1.trainer_mode") == "separate_async" else {}),
    **(FULLY_ASYNC if "fully_async" in module else {}),
    **(MEGATRON if is_megatron else {}),
    **settings,
}
words = [f"++{key}={value}" for key, value in overrides.items()]
if is_megatron:
    words.append("model_engine=megatron")
if "experimental" in module:
    # Their configurations are found only from the root of a checkout.
    folder = Path(importlib.import_module(module).__file__).parent / "config"
    words = [f"--config-path={folder}", *words, "hydra.searchpath=[pkg://verl.trainer.config]"]
sys.argv[1:] = words
importlib.import_module(module).main()
