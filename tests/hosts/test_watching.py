"""The agent tells of a log's growth without being asked again."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from chaos.providers import this_machine


@pytest.fixture
def wait():
    host = this_machine().host

    def start(sizes):
        arguments = {
            "sizes": {str(path): size for path, size in sizes.items()},
            "seconds": None,
            "step": 0.01,
        }
        return threads.submit(host.call, "await_change", arguments)

    start.host = host
    with ThreadPoolExecutor() as threads:
        yield start
        host.close()


def test_a_wait_without_a_timeout_ends_when_a_log_appears_or_grows(wait, tmp_path):
    log = tmp_path / "jobs.log"
    for size in range(20):
        answer = wait({log: size})
        (tmp_path / "other").write_text("noise")
        with log.open("a") as file:
            file.write(".")
        assert answer.result() == [str(log)]


def test_a_new_log_ends_a_wait_that_doesnt_know_of_it(wait, tmp_path):
    answer = wait({tmp_path / "first.log": 0})
    wait.host.call("watch", {"paths": [str(tmp_path / "second.log")]})
    assert answer.result() == []


def test_a_log_whose_folder_isnt_there_yet_is_polled(wait, tmp_path):
    log = tmp_path / "later" / "jobs.log"
    assert wait({log: 0}).result() == []
    log.parent.mkdir()
    answer = wait({log: 0})
    log.write_text(".")
    assert answer.result() == [str(log)]
