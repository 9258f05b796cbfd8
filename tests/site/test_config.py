import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.config import load_config
from bot.ini import quoted_value
from bot.settings import ProjectSettings
from models.errors import UserError

ROOT = Path(__file__).parents[2]
PASSWORD = "k9%z%%(x)s"
GERRIT = f"[gerrit]\nurl = https://review.example.com/r/\nusername = bot\npassword = {PASSWORD}\n"
SMALLEST = f"{GERRIT}[bot]\nprojects = libs/c++, Größe\nstate_dir = state\nmodel = model\n"


def load(text, encoding="utf-8"):
    Path("bot.ini").write_bytes(text.encode(encoding))
    return load_config(Path("bot.ini"))


def test_smallest_config(tmp_path):
    config = load(SMALLEST)
    assert config.gerrit.url == "https://review.example.com/r"
    assert config.gerrit.credentials().password == PASSWORD
    assert PASSWORD not in repr(config) + repr(config.gerrit.credentials())
    assert (config.bot.state_dir, config.bot.model) == (tmp_path / "state", tmp_path / "model")
    assert config.watches("libs/c++") and not config.watches("libs/c")
    assert config.project("libs/c++") == ProjectSettings()
    assert config.stream is None


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (SMALLEST, "utf-8-sig"),
        (SMALLEST, "cp1252"),
        (SMALLEST.replace("\n", "\r\n"), "utf-16"),
        (SMALLEST.replace("\n", "\r"), "utf-8"),
        (SMALLEST.replace("\nuser", "\n\tuser").replace("\n[bot]", "\n    [ Bot ]  ; ours"), "utf-8"),
        (SMALLEST.replace(" = ", ": ").replace("state_dir", "State-Dir"), "utf-8"),
        (re.sub(r"(url|password|model|projects) = (.*)", r'\1 = "\2"  # why', SMALLEST), "utf-8"),
        (SMALLEST.replace("libs/c++, ", "\n  libs/c++  # ours\n  # old\n  "), "utf-8"),
        (SMALLEST.replace("libs/c++, Größe", '["libs/c++", "Größe"]'), "utf-8"),
        (SMALLEST.replace("/r/", "/r/dashboard/self"), "utf-8"),
    ],
)
def test_a_file_as_people_save_it(text, encoding):
    assert load(text, encoding) == load(SMALLEST)


@pytest.mark.parametrize("word", ["敬炊高紧敬炊高紧", "zoë", "пароль", "Ã©"])
def test_utf_8_is_never_taken_for_another_encoding(word):
    assert load(SMALLEST.replace("Größe", word)).watches(word)


@given(st.text(st.sampled_from("aZ9%$#;=:'\"\\ é[]"), min_size=1))
def test_any_password_is_read_as_written(tmp_path_factory, password):
    path = tmp_path_factory.getbasetemp() / "password.ini"
    path.write_text(GERRIT.replace(PASSWORD, quoted_value(password)))
    assert load_config(path).gerrit.password == password


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (SMALLEST.replace("password", "pasword"), "unknown key pasword. Did you mean password?"),
        (SMALLEST.replace("password =", "password"), "line 4 is neither"),
        (SMALLEST.replace("password =", "  password"), "username runs over several lines"),
        (SMALLEST.replace(f"password = {PASSWORD}", f"{PASSWORD}=="), "has an unknown key."),
        (SMALLEST.replace(PASSWORD, f"{PASSWORD} # token"), "may end in a comment"),
        (SMALLEST.replace("https://", f"https://bot:{PASSWORD}@"), "holds an account"),
        (SMALLEST.replace("https://", ""), "must look like https://"),
        (SMALLEST.replace("[bot]", "[bots]"), "Did you mean [bot]?"),
        (SMALLEST.replace("[gerrit]\n", ""), "line 1 is in no section"),
        (SMALLEST.replace("state_dir = state\n", ""), "state_dir is missing"),
        (SMALLEST.replace("libs/c++, Größe", ""), "projects is empty"),
        (SMALLEST.replace("= state", "= $HOME/state"), "no $VARIABLE"),
        (f"{GERRIT}password_file = secret\n", "sets both"),
        (f"{GERRIT}password = {PASSWORD}\n", "line 5 repeats"),
        (f"{GERRIT}timeout_seconds = {PASSWORD}\n", "must be a number"),
        (f"{GERRIT}shadow = yes\n", "Move it to [bot]"),
        (f"{SMALLEST}shadow = perhaps\n", "shadow must be one of"),
        (f"{SMALLEST}upload_precision = 25\n", "such as 0.25 or 25%"),
        (f"{SMALLEST}poll_seconds = nan\n", "above 0"),
        (f"{SMALLEST}branches = ^rel-.*\n", "no regular expressions"),
        (f"{SMALLEST}exclude_paths = gen/ my files/\n", "holds a space"),
        (f"{SMALLEST}[project]\n", "names no project"),
        (f"{SMALLEST}[stream]\nport = 22\n", "key_file is missing"),
    ],
)
def test_faults_are_named_without_the_password(text, words):
    with pytest.raises(UserError, match=re.escape(words)) as raised:
        load(text)
    assert PASSWORD not in str(raised.value) and "\n" not in str(raised.value)


def test_projects_differ():
    config = load(
        f"{SMALLEST}max_suggestions = 3\nexclude_branches = refs/heads/release/*\n"
        'exclude_paths = third_party/, "my files/*.java"\n'
        '[project "libs/c++"]\nshadow = no\n[project libs/*]\nshadow = yes\nupload_precision = 40%\n'
    )
    named, sibling, other = map(config.project, ("libs/c++", "libs/go", "tools"))
    assert (named.shadow, sibling.shadow, other.shadow) == (False, True, False)
    assert (named.precision("upload"), other.precision("upload"), named.max_suggestions) == (0.4, 0.25, 3)
    assert named.wants_branch("main") and not named.wants_branch("release/1.0")
    assert named.wants_path("src/A.java")
    assert not named.wants_path("lib/third_party/A.java") and not named.wants_path("my files/A.java")


def test_password_sources_are_read_again(monkeypatch):
    from_file = load(GERRIT.replace(f"password = {PASSWORD}", "password_file = secret")).gerrit
    from_variable = load(GERRIT.replace(f"password = {PASSWORD}", "")).gerrit
    with pytest.raises(UserError, match="password_file"):
        from_file.credentials()
    for password in ("one", "two"):
        Path("secret").write_text(f"{password}\r\n", encoding="utf-8-sig")
        monkeypatch.setenv("ROUNDZERO_PASSWORD", password)
        assert from_file.credentials().password == from_variable.credentials().password == password


def test_gerrit_alone_is_enough_until_the_bot_is_needed():
    config = load("[gerrit]\nurl = https://review.example.com\n")
    assert config.gerrit.credentials() is None
    with pytest.raises(UserError, match=r"no \[bot\] section"):
        config.watches("tools")


def test_the_example_and_the_manual_show_every_key():
    example, manual = (ROOT / "config.example.ini").read_text(), (ROOT / "docs/configuration.md").read_text()
    text = re.sub(r"(?m)^# (?!password_)(\w+ = .*|\[project .*)$", r"\1", example)
    config = load(text)
    assert config.project_defaults == ProjectSettings(
        exclude_branches=("release/*",), exclude_paths=("third_party/", "*Generated.java")
    )
    sections = (config.gerrit, config.bot, config.project_defaults, config.learning, config.stream)
    for key in (
        key for section in (*sections, config.health, config.log) for key in section.__struct_fields__
    ):
        assert f"{key} = " in example and f"`{key}`" in manual
