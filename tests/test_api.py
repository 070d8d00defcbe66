"""The Python interface and the entry point for a team's own rules, by the manual's own examples."""

import json
import os
import re
import sys

import pytest
from linting import built, edit
from support import ROOT, run, write_files

from intentc import api

PAGE = (ROOT / "docs/api.md").read_text()
USAGE, RULE = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


def test_the_example_runs(monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    exec(USAGE, names)
    assert names["report"].switches == 24


def test_every_public_name_is_in_the_manual():
    assert [name for name in api.__all__ if not re.search(rf"\b{name}\b", PAGE)] == ["Built", "Problem"]


@pytest.fixture
def with_plugin(tmp_path):
    def command(module, *words):
        group = re.search(r'entry-points\."(.*)"\]\n(\w+) = "(.*)"', PAGE)
        package = {
            f"site/{group[3]}.py": module.encode(),
            "site/acme-1.dist-info/METADATA": b"Name: acme\nVersion: 1\n",
            "site/acme-1.dist-info/entry_points.txt": f"[{group[1]}]\n{group[2]} = {group[3]}\n".encode(),
        }
        write_files(tmp_path, package)
        return run(sys.executable, "-m", "intentc", *words, env=os.environ | {"PYTHONPATH": str(tmp_path / "site")})

    return command


def test_a_teams_rule_runs_and_finds_its_line(with_plugin, tmp_path):
    files = edit(built(gpus=16), "switches/*r3/startup.yaml", "description: test-host0001 eth_r3_p0", "type: swp")
    write_files(tmp_path / "build", files)
    result = with_plugin(RULE, "check", tmp_path / "build", "--select", "link/acme-description", "--format", "json")
    (finding,) = json.loads(result.stdout)["findings"]
    assert (finding["device"], finding["ports"], bool(finding["line"])) == ("test-leaf-p0-g00-r3", ["swp1s1"], True)


def test_a_plugin_that_cannot_load_stops_the_check(with_plugin):
    result = with_plugin(RULE.replace("link/acme", "acme/link"), "explain")
    assert (result.returncode, "the rules of acme" in result.stderr, "Traceback" in result.stderr) == (2, True, False)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"warning")', '"warn")', "one of the severities"),
        (
            "    for switch,",
            "    1 / 0\n    for switch,",
            "link/acme-description of acme_rules failed: ZeroDivisionError",
        ),
        ("    for switch,", "    yield 'x'\n    for switch,", "link/acme-description of acme_rules failed"),
    ],
)
def test_a_faulty_rule_is_named_and_is_no_finding(with_plugin, tmp_path, old, new, words):
    (tmp_path / "nccl.conf").write_text("NCCL_IB_TC=106\n")
    result = with_plugin(RULE.replace(old, new), "check", tmp_path / "nccl.conf")
    assert (result.returncode, words in result.stderr, "Traceback" in result.stderr) == (2, True, False)


@pytest.mark.parametrize(
    "call", [lambda: api.expect(dscp=99), lambda: api.expect(nccl_version="x"), lambda: api.check_files({})]
)
def test_the_api_refuses_what_the_command_line_does(call):
    with pytest.raises(api.InputError):
        call()
