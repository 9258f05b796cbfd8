"""`init` and `doctor`."""

from pathlib import Path

from click.testing import CliRunner

from bot.cli.init import init
from bot.cli.main import run
from bot.config import load_config
from bot.doctor import examine
from bot.gerrit.client import project_path


def findings(path):
    return {finding.check: finding for finding in examine(load_config(path))}


def test_init_writes_a_private_file_and_replaces_none(capsys):
    answers = [
        "review.example.com",
        "https://review.example.com/r/",
        "",
        "tools/*, libs/c++",
        "my state",
        "",
        "#k9% ;z",
    ]
    result = CliRunner().invoke(init, input="\n".join(answers) + "\n")
    assert result.exit_code == 0 and "must look like" in result.output and "k9%" not in result.output
    path = Path("roundzero.ini")
    config = load_config(path)
    assert path.stat().st_mode & 0o777 == 0o600
    assert (config.gerrit.url, config.gerrit.password) == ("https://review.example.com/r", "#k9% ;z")
    assert config.watches("tools/build") and config.project("libs/c++").shadow
    assert config.bot.state_dir == Path("my state").absolute()
    assert run(["init"]) == 2 and "exists" in capsys.readouterr().err
    assert load_config(path) == config


def test_doctor_on_a_sound_site(site, owner, bot_user, project, keys, tmp_path):
    pushed = owner.push_change(project, {"A": "a"})
    stream = {"port": site.ssh_port, "key_file": keys / "roundzero", "known_hosts": keys / "known_hosts"}
    path = site.write_config(
        tmp_path / "bot.ini", bot_user, [project], bot={"hashtags": "yes"}, stream=stream
    )
    found = findings(path)
    assert "Edit Hashtags" in found.pop("hashtags").text
    assert {finding.verdict for finding in found.values()} == {"ok"}

    rules = {"editHashtags": {"rules": {"global:Registered-Users": {"action": "ALLOW"}}}}
    site.admin.gerrit.post(
        f"{project_path(project)}/access", {"add": {"refs/heads/*": {"permissions": rules}}}
    )
    before = owner.gerrit.change(project, pushed.number).meta_rev_id
    assert run(["doctor", "--config", str(path)]) == 0
    assert owner.gerrit.change(project, pushed.number).meta_rev_id == before


def test_doctor_names_each_fault(site, owner, project, tmp_path, capsys):
    owner.push_change(project, {"A": "a"})
    site.repository(project).run("config", "uploadpack.hideRefs", "refs/changes/")
    Path("model").mkdir()
    Path("model/manifest.json").write_text("{")
    Path("state").touch()
    path = site.write_config(tmp_path / "bot.ini", owner, [project, "tols/*"], bot={"model": "model"})
    path.chmod(0o644)
    found = findings(path)
    expected = {
        "config": ("warning", "chmod 600"),
        "account": ("warning", "Service Users"),
        "projects": ("warning", "tols/*"),
        "review refs": ("failed", "hideRefs"),
        "state": ("failed", "Cannot write"),
        "bundle": ("failed", "damaged"),
    }
    for check, (verdict, words) in expected.items():
        assert found[check].verdict == verdict and words in found[check].text

    site.write_config(path, owner, [project], gerrit={"password": "not-this-one"})
    assert run(["doctor", "--config", str(path)]) == 2
    output = "".join(capsys.readouterr())
    assert "refused the password" in output and "not-this-one" not in output
