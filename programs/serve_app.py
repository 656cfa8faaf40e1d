"""A Serve application with a GPU for each replica. The argument is the number of replicas."""

import sys

import ray
from ray import serve


@serve.deployment(num_replicas=int(sys.argv[1]), ray_actor_options={"num_gpus": 1})
class Model:
    def __call__(self, text):
        return text.upper(), len(ray.get_gpu_ids())


ray.init()
handle = serve.run(Model.bind())
assert handle.remote("hello").result() == ("HELLO", 1)
