import hashlib
import json
import os
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
BUILT = HERE.parents[1] / "target/release"
COMMANDS = json.loads((HERE / "commands.json").read_text())

# These depend on the machine, or are prose. They must be there, with their type.
MAY_CHANGE = {"seconds", "backend", "command", "text", "summary", "reason", "code"}


def check_keeps(old, new, place="$"):
    """Every field of the release is there with its value; there may be more."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert key in new, f"{place}.{key} is gone"
            if key in MAY_CHANGE or (key == "version" and isinstance(value, str)):
                assert type(new[key]) is type(value), f"{place}.{key}"
            else:
                check_keeps(value, new[key], f"{place}.{key}")
    elif isinstance(old, list):
        assert len(new) == len(old), place
        for index, (a, b) in enumerate(zip(old, new, strict=True)):
            check_keeps(a, b, f"{place}[{index}]")
    else:
        assert new == old, place


@pytest.fixture
def run(tmp_path):
    shutil.copytree(HERE / "stored", tmp_path, dirs_exist_ok=True)

    def run(command):
        program, *arguments = command.split()
        return subprocess.run(
            [BUILT / program, *arguments],
            cwd=tmp_path,
            env={**os.environ, "CUDA_VISIBLE_DEVICES": ""},
            capture_output=True,
            text=True,
            check=False,
        )

    return run


@pytest.mark.parametrize("case", COMMANDS, ids=lambda case: case["command"])
def test_a_command_keeps_its_status_and_fields(run, case):
    done = run(case["command"] + " --json")
    assert done.returncode == case["status"], done.stderr
    if "json" in case:
        check_keeps(case["json"], json.loads(done.stdout))


def test_the_catalog_keeps_every_operation(run):
    now = {
        entry["name"]: entry for entry in json.loads(run("mufu list --json").stdout)["operations"]
    }
    for entry in json.loads((HERE / "stored/list.json").read_text())["operations"]:
        # The order of independent instructions is no promise.
        assert sorted(entry.pop("sass").split("; ")) == sorted(
            now[entry["name"]]["sass"].split("; ")
        )
        check_keeps(entry, now[entry["name"]])


def test_stored_tables_give_the_same_files(run, tmp_path):
    assert run("tablegen --out tables").returncode == 0
    assert run("tablegen export design.json --format csv,json --out exported").returncode == 0
    assert (tmp_path / "tables/rom.csv").read_text() == (HERE / "stored/rom.csv").read_text()
    assert (tmp_path / "exported/design.csv").read_text() == (
        HERE / "stored/design.csv"
    ).read_text()
    stored, exported = HERE / "stored/design.json", tmp_path / "exported/design.json"
    check_keeps(json.loads(stored.read_text()), json.loads(exported.read_text()))


@pytest.mark.parametrize("name", ["fixed", "floating"])
def test_a_stored_circuit_keeps_its_fields_and_every_result(run, tmp_path, name):
    assert run(f"tablegen export c6c6b82/{name}.json --out .").returncode == 0
    stored = HERE / "stored/c6c6b82"
    assert (tmp_path / f"{name}.json").read_text() == (stored / f"{name}.json").read_text()
    digest = hashlib.sha256((tmp_path / f"{name}_vectors.hex").read_bytes()).hexdigest()
    assert f"{digest}  {name}_vectors.hex" in (stored / "vectors.sha256").read_text()


def test_a_stored_launch_gives_the_cards_bytes(run):
    done = run("mufu run c6c6b82/launch.safetensors")
    assert done.returncode == 0, done.stderr
    assert "elements equal, byte for byte" in done.stdout


def test_stored_ptx_keeps_its_name_its_truth_and_its_bits(run, tmp_path):
    shutil.copy(HERE / "stored/c6c6b82/compiled.ptx", tmp_path)
    done = run("mufu eval compiled.ptx 6708 0x387000f0 17278 --json")
    assert done.returncode == 0, done.stderr
    check_keeps(
        json.loads((HERE / "stored/c6c6b82/evaluated.json").read_text()), json.loads(done.stdout)
    )


def test_a_reports_figures_keep_their_fields(run, tmp_path):
    assert run("mufu report cos --from 4.75 --to 5 --out report").returncode == 0
    stored, written = HERE / "stored/figures.json", tmp_path / "report/figures.json"
    check_keeps(json.loads(stored.read_text()), json.loads(written.read_text()))


@pytest.mark.parametrize("headers", [HERE, HERE / "../../bindings/c/include"], ids=["then", "now"])
def test_the_c_program(tmp_path, headers):
    program = tmp_path / "program"
    link = ["-L", BUILT, "-lmufu", f"-Wl,-rpath,{BUILT}"]
    subprocess.run(
        ["cc", HERE / "program.c", "-Werror", "-I", headers, *link, "-o", program], check=True
    )
    assert subprocess.check_output([program], text=True) == "kept\n"


def test_the_c_library_keeps_every_declaration():
    def declarations(path):
        return {line for line in path.read_text().splitlines() if line.endswith(");")}

    released = declarations(HERE / "mufu.h")
    assert released
    assert released <= declarations(HERE / "../../bindings/c/include/mufu.h")


def test_the_python_program(capsys):
    runpy.run_path(str(HERE / "program.py"))
    assert capsys.readouterr().out == "kept\n"
