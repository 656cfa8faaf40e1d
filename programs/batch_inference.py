"""Ray Data with a pool of actors. The argument is the number of GPUs for each."""

import sys

import ray


class Double:
    def __call__(self, batch):
        return {"id": batch["id"] * 2}


ray.init()
pool = ray.data.ActorPoolStrategy(size=2)
rows = ray.data.range(1000, override_num_blocks=8)
doubled = rows.map_batches(Double, compute=pool, num_gpus=int(sys.argv[1]), batch_size=100)
assert sorted(row["id"] for row in doubled.take_all()) == list(range(0, 2000, 2))
