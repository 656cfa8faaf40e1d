#!/usr/bin/env bash
# A launch script for verl, as its users write them.
set -euo pipefail

NNODES=${NNODES:-4}
TP=4

python3 -m verl.trainer.main_ppo \
  algorithm.adv_estimator=grpo \
  data.train_files="$HOME/data/train.parquet" \
  data.train_batch_size=$((128 * NNODES)) \
  actor_rollout_ref.model.path=Qwen/Qwen3-8B \
  actor_rollout_ref.rollout.name=vllm \
  actor_rollout_ref.rollout.tensor_model_parallel_size=$TP \
  trainer.n_gpus_per_node=8 \
  trainer.nnodes="$NNODES" "$@"
