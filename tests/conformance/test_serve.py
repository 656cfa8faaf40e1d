from harness import Case, Grid, nodes

TWO = nodes(2, head={"CPU": 0}, CPU=4, GPU=2, X=1, memory=8 << 30)
ZONES = [{**node, "labels": {"zone": zone}} for node, zone in zip(TWO, "hab", strict=True)]
CPU, GPU = {"CPU": 1}, {"GPU": 1}
CHILD = {"children": {"count": 1, "num_cpus": 0, "num_gpus": 1}}


def actor(**options):
    return {"ray_actor_options": options}


def bundles(*listed, **more):
    more = {f"placement_group_{key}": value for key, value in more.items()}
    return {"placement_group_bundles": list(listed), **more}


def scaling(fewest, most, **more):
    return {"autoscaling_config": {"min_replicas": fewest, "max_replicas": most, **more}}


def gang(size, **more):
    return {"gang_scheduling_config": {"gang_size": size, **more}}


def slow(settings, cluster=TWO, raises=""):
    return Case(settings, cluster, raises, slow=True)


SEVERAL = [
    {"name": "a", "num_replicas": 2, "max_replicas_per_node": 1},
    {"name": "b", **actor(label_selector={"zone": "b"}), **scaling(1, 2)},
]
CASES = [
    Case({"num_replicas": 2, **bundles(CPU, GPU, strategy="STRICT_SPREAD"), **CHILD}, TWO),
    Case({"num_replicas": 3, "max_replicas_per_node": 1}, TWO),
    Case({"deployments": SEVERAL}, ZONES, name="several"),
    Case({"num_replicas": 2, **bundles(CPU, GPU), **gang(2)}, TWO),
    Case(bundles(GPU, CPU), TWO, raises="subset of the first bundle"),
    slow({}),
    slow({"num_replicas": 3, **actor(num_cpus=0, num_gpus=0.5, memory=1 << 30)}),
    slow({"num_replicas": 3, "max_replicas_per_node": 1, **actor(num_cpus=0)}),
    slow({"num_replicas": 6, "max_replicas_per_node": 3}),
    slow({"max_replicas_per_node": 0}, raises="Invalid max_replicas_per_node"),
    slow({"max_replicas_per_node": 1, **bundles(CPU)}, raises="not allowed"),
    slow({"num_replicas": 3, **bundles({"CPU": 1, "GPU": 2})}),
    slow({**bundles(CPU), "children": {"count": 1, "num_cpus": 1}}),
    slow({**bundles(CPU, {"X": 1}), **actor(resources={"X": 1})}, raises="first bundle"),
    slow({"placement_group_strategy": "PACK"}, raises="must also be provided"),
    slow(bundles(CPU, CPU, bundle_label_selector=[{"zone": "b"}]), ZONES),
    slow(bundles(CPU, CPU, bundle_label_selector=[{"zone": "b"}, {"zone": "a"}]), ZONES),
    slow(bundles(CPU, CPU, CPU, bundle_label_selector=[{}, {}]), raises="length"),
    slow(actor(label_selector={"zone": "c"}), ZONES),
    slow(
        actor(label_selector={"zone": "c"}, fallback_strategy=[{"label_selector": {"zone": "b"}}]),
        ZONES,
    ),
    slow({**scaling(0, 2), **bundles(CPU, GPU)}),
    slow({**scaling(1, 3), **actor(num_gpus=2)}),
    slow({**scaling(3, 4), **actor(num_gpus=2)}),
    slow({**scaling(1, 3, initial_replicas=2), **actor(num_gpus=2)}),
    slow({"num_replicas": "auto", "autoscaling_config": {"max_replicas": 2}}),
    slow({"num_replicas": 2, **scaling(1, 2)}, raises="not allowed"),
    slow(scaling(3, 2), raises="greater than or equal"),
    slow(scaling(2, 3, initial_replicas=1), raises="initial_replicas"),
    slow({"num_replicas": 4, **actor(num_gpus=1), **gang(2, gang_placement_strategy="SPREAD")}),
    slow({"num_replicas": 6, **actor(num_gpus=1), **gang(6)}),
    slow({**scaling(2, 4), **gang(2)}),
    slow(
        {"num_replicas": 2, **bundles(CPU, bundle_label_selector=[{"zone": "a"}]), **gang(2)}, ZONES
    ),
    slow({"num_replicas": 3, **gang(2)}, raises="multiple of gang_size"),
    slow({"max_replicas_per_node": 1, **gang(1)}, raises="not allowed"),
    slow({**bundles(CPU, strategy="PACK"), **gang(1)}, raises="not allowed"),
]
for case in CASES:
    case.since_ray = "2.55" if "gang_scheduling_config" in case.settings else ""
GRID = Grid("serve", "launch_serve.py", CASES, imports=["ray.serve"])


@GRID.each_case
def test_serve(case):
    GRID.check(case)
