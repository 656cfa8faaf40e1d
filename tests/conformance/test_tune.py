from harness import Case, Grid, nodes

ONE = nodes(1, head={"CPU": 0}, CPU=4, GPU=2, X=2, memory=8 << 30)
TWO = nodes(2, head={"CPU": 0}, CPU=4, GPU=2)
CPU = {"CPU": 1}
NO_ROOM = "No trial resources are available"


def children(count=1, **options):
    return {"children": {"count": count, **options}}


CASES = [
    Case({"num_samples": 3, "resources_per_trial": {"cpu": 1, "gpu": 1}}, ONE),
    Case({"num_samples": 3, "max_concurrent_trials": 2}, ONE),
    Case({"bundles": [CPU, CPU], "strategy": "STRICT_SPREAD", **children(num_cpus=1)}, TWO),
    Case(children(num_cpus=1), ONE, raises=NO_ROOM),
    Case({"resources_per_trial": {"gpu": 3}}, ONE),
    Case({}, ONE, slow=True),
    Case({"num_samples": 2, "max_concurrent_trials": 0}, ONE, slow=True),
    Case({"num_samples": 2, "max_concurrent_trials": 1}, ONE, slow=True),
    Case(
        {"num_samples": 4, "max_concurrent_trials": 3, "resources_per_trial": {"gpu": 1}},
        ONE,
        slow=True,
    ),
    Case({"resources_per_trial": {"gpu": 0.5, "memory": 1 << 30, "X": 1}}, ONE, slow=True),
    Case({"resources_per_trial": {"CPU": 1, "Y": 1, "custom_resources": {"X": 1}}}, ONE, slow=True),
    Case({"bundles": [{}, CPU], **children(num_cpus=1)}, ONE, slow=True),
    Case({"bundles": [{}]}, ONE, raises="empty head", slow=True),
    Case({"bundles": [CPU, CPU], **children(2, num_cpus=1)}, ONE, slow=True),
    Case({"bundles": [{"CPU": 3}, CPU], **children(num_cpus=2)}, ONE, raises=NO_ROOM, slow=True),
    Case(
        {"bundles": [CPU, {"GPU": 1}], **children(num_gpus=1)}, ONE, raises="any bundle", slow=True
    ),
    Case({"bundles": [CPU, {"GPU": 1}], **children(num_cpus=0, num_gpus=1)}, ONE, slow=True),
    Case(children(), ONE, slow=True),
]
GRID = Grid("tune", "launch_tune.py", CASES, imports=["ray.tune"])


@GRID.each_case
def test_tune(case):
    GRID.check(case)
