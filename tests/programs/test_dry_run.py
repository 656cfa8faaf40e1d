import socket
from pathlib import Path

import pytest

CHANGES = """
    import pathlib, shutil, sqlite3
    @ray.remote
    def change():
        with open("kept.txt", "a") as file:
            file.write(" and more")
        os.rename("moved.txt", "there.txt")
        shutil.rmtree("data")
        sqlite3.connect("native.db").execute("create table t (x)")
    ray.get(change.remote())
    assert pathlib.Path("kept.txt").read_text() == "kept and more"
    assert not os.path.exists("data") and not os.path.exists("moved.txt")
"""


def contents(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }


@pytest.fixture
def files(pgsim):
    (pgsim.folder / "data").mkdir()
    for name in "kept", "moved", "data/rows":
        (pgsim.folder / f"{name}.txt").write_text(name)
    pgsim.write(CHANGES)
    return contents(pgsim.folder)


@pytest.fixture
def server():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        yield listener


def was_contacted(server):
    try:
        server.accept()[0].close()
    except BlockingIOError:
        return False
    return True


def test_writes_land_in_the_scratch_folder_and_the_program_sees_them(pgsim, files):
    report = pgsim.run(CHANGES)
    assert report["verdict"] == "pass"
    assert contents(pgsim.folder) == files
    written = contents(Path(report["scratch"]))
    assert sorted(written) == sorted(report["written"]) == ["kept.txt", "native.db", "there.txt"]
    assert written["kept.txt"] == b"kept and more"


def test_each_run_of_a_check_starts_from_the_same_files(pgsim, files):
    assert pgsim.report("check", "job.py", "--budget", 3)["verdict"] == "passed"
    assert contents(pgsim.folder) == files


def test_a_flag_lets_writes_through(pgsim, files):
    assert pgsim.run(CHANGES, "--allow", "writes")["scratch"] is None
    assert contents(pgsim.folder)["kept.txt"] == b"kept and more"


def test_a_scratch_folder_with_files_in_it_is_refused(pgsim, files):
    assert pgsim.call("run", "job.py", "--scratch", "data").returncode == 2
    assert contents(pgsim.folder) == files


@pytest.mark.parametrize("kind", ["socket.socket", "__import__('_socket').socket"])
def test_a_connection_needs_a_flag(pgsim, server, kind):
    source = f"{kind}().connect({server.getsockname()})"
    assert pgsim.run(source)["failure"] == "unsupported"
    assert not was_contacted(server)
    assert pgsim.run(source, "--allow", "network")["verdict"] == "pass"
    assert was_contacted(server)


def test_rays_address_is_not_contacted(pgsim, server):
    address = "{}:{}".format(*server.getsockname())
    source = f"for one in {[address, f'ray://{address}', None]}: ray.init(one); ray.shutdown()"
    report = pgsim.run(source, "--allow", "network", RAY_ADDRESS=address)
    assert report["verdict"] == "pass"
    assert f"{address} is not contacted" in report["printed"]
    assert not was_contacted(server)


def test_a_subprocess_needs_a_flag_and_its_writes_stay_guarded(pgsim):
    source = "subprocess.run(['touch', 'made'], check=True)"
    assert "--allow subprocess" in pgsim.run(source)["error"]["message"]
    assert pgsim.run(source, "--allow", "subprocess")["written"] == ["made"]
    assert not (pgsim.folder / "made").exists()


def test_a_refusal_that_the_program_swallows_is_a_warning(pgsim):
    report = pgsim.run("try: os.system('nvidia-smi')\nexcept OSError: pass\n")
    assert [warning["code"] for warning in report["warnings"]] == ["refused"]
