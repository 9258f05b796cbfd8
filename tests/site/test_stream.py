import threading

import pytest
from msgspec.structs import replace

from bot.gerrit.stream import EventStream, StreamError, open_stream
from bot.settings import StreamSettings


@pytest.fixture
def settings(site, keys):
    return StreamSettings(
        host="127.0.0.1",
        port=site.ssh_port,
        username="roundzero",
        key_file=keys / "roundzero",
        known_hosts=keys / "known_hosts",
    )


def test_events_wake_and_a_lost_connection_returns(settings, owner, project):
    woken = threading.Semaphore(0)
    with EventStream(settings, woken.release) as stream:
        assert woken.acquire(timeout=60) and stream.connected
        stream._channel.get_transport().close()
        assert woken.acquire(timeout=60) and stream.connected
        assert not woken.acquire(blocking=False)
        owner.push_change(project, {"A": "a"})
        assert woken.acquire(timeout=60)
    assert not stream.connected


def test_each_refusal_says_how_to_mend_it(settings, keys, tmp_path):
    forged = tmp_path / "forged"
    forged.write_text(f"[127.0.0.1]:{settings.port} {(keys / 'owner.pub').read_text()}")
    faults = {
        "is not in": replace(settings, known_hosts=tmp_path / "none"),
        "differs from": replace(settings, known_hosts=forged),
        "Cannot read a private key": replace(settings, key_file=keys / "owner.pub"),
        "refused the key": replace(settings, key_file=keys / "owner"),
        "Stream Events": replace(settings, username="owner", key_file=keys / "owner"),
    }
    for words, faulty in faults.items():
        with pytest.raises(StreamError, match=words), open_stream(faulty):
            pass
