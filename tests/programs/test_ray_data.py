import pytest


def test_rows_are_mapped_and_each_actor_has_its_own_function(pgsim):
    if not pgsim.has("pyarrow"):
        pytest.skip("pyarrow is not installed")
    report = pgsim.run(
        """
        class Mark:
            def __init__(self):
                self.pid = os.getpid()

            def __call__(self, row):
                time.sleep(1)
                return {"made_in": self.pid, "called_in": os.getpid()}

        ray.init(num_cpus=4)
        rows = ray.data.range(8, override_num_blocks=8)
        rows = rows.map(Mark, compute=ray.data.ActorPoolStrategy(size=2)).take_all()
        assert len({row["called_in"] for row in rows}) == 2
        assert all(row["made_in"] == row["called_in"] for row in rows)
        """
    )
    assert report["verdict"] == "pass", report["printed"]
