"""The parts of Ray that a real cluster serves from processes of its own."""


def test_workers_are_silent_if_the_driver_says_so(pgsim):
    report = pgsim.run(
        """
        for shown in True, False:
            ray.init(num_cpus=1, log_to_driver=shown)
            ray.get(ray.remote(lambda: print("shown is", shown)).remote())
            ray.shutdown()
        """
    )
    assert "shown is True" in report["printed"]
    assert "shown is False" not in report["printed"]


def test_the_timeline_is_empty_and_the_jobs_api_fails_by_name(pgsim):
    report = pgsim.run(
        """
        from ray.job_submission import JobSubmissionClient
        ray.init(num_cpus=1)
        assert ray.timeline() == []
        JobSubmissionClient()
        """
    )
    assert report["failure"] == "unsupported"
    assert "the Jobs API" in report["printed"]
