"""One iteration of PPO. The argument is the number of env runners. It needs torch."""

import sys

import ray
from ray.rllib.algorithms.ppo import PPOConfig

ray.init()
config = (
    PPOConfig()
    .environment("CartPole-v1")
    .env_runners(num_env_runners=int(sys.argv[1]), num_cpus_per_env_runner=8)
    .training(train_batch_size_per_learner=256, minibatch_size=128, num_epochs=1)
)
result = config.build_algo().train()
assert result["env_runners"]["num_env_steps_sampled"] >= 256
