"""Each key of Serve's own schema is known, and no other."""

import json
import subprocess

import pytest

from harness import IS_FULL, PYTHON, ROOT

KEYS = """
import json
from ray.serve import config, schema
models = [schema.ServeDeploySchema, schema.ServeApplicationSchema, schema.DeploymentSchema,
          schema.RayActorOptionsSchema, config.AutoscalingConfig, config.GangSchedulingConfig]
print(json.dumps([list(model.model_fields) for model in models]))
"""


def error_with(level, key, path):
    gang, scaling, actor = {"gang_size": 1}, {}, {}
    deployment = {
        "name": "d",
        "ray_actor_options": actor,
        "autoscaling_config": scaling,
        "gang_scheduling_config": gang,
    }
    application = {"import_path": "a:b", "deployments": [deployment]}
    config = {"applications": [application]}
    [config, application, deployment, actor, scaling, gang][level].setdefault(key, None)
    path.write_text(json.dumps(config))
    command = [ROOT / "build/pgsim", "expand", path]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.stderr if done.returncode else ""


@pytest.mark.skipif(not IS_FULL, reason="only in the full grid")
def test_every_key_of_the_schema_is_known(tmp_path):
    levels = json.loads(subprocess.check_output([PYTHON, "-c", KEYS]))
    # The schema has these only to refuse them.
    levels[1] = sorted(set(levels[1]) - {"host", "port"})
    path = tmp_path / "config.json"
    for level, keys in enumerate(levels):
        assert "unknown field" in error_with(level, "misspelt", path)
        assert {key: error_with(level, key, path) for key in keys} == dict.fromkeys(keys, "")
