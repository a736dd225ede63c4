"""What `--gpu` says on other cards and drivers, through a stand-in driver and real NVRTCs.

The stand-in's results are zeros, so an operation that reaches it is reported as different.
"""

import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
NVRTC_13 = {"VIRTUAL_ENV": sys.prefix}
NVRTC_12 = {"CUDA_HOME": ROOT / "target/nvrtc-cu12/nvidia/cuda_nvrtc"}
NVRTC_11 = {"CUDA_PATH": ROOT / "target/nvrtc-cu11/nvidia/cuda_nvrtc"}
EVERY_NVRTC = NVRTC_13 | NVRTC_12 | NVRTC_11
VERIFY = "verify --gpu --blocks 127..128"


@pytest.fixture(scope="module")
def mufu(tmp_path_factory):
    folder = tmp_path_factory.mktemp("driver")
    source = Path(__file__).with_name("stand_in.c")
    flags = ["-shared", "-fPIC", "-Wall", "-Wextra", "-Werror"]
    subprocess.run(["cc", *flags, source, "-o", folder / "libcuda.so"], check=True)

    def run(arguments, cuda, sm, environment):
        settings = {"LD_LIBRARY_PATH": folder, "PATH": folder, "CUDA": cuda, "SM": sm} | environment
        return subprocess.run(
            [ROOT / "target/release/mufu", *arguments.split()],
            check=False,
            cwd=folder,
            env={name: str(value) for name, value in settings.items()},
            capture_output=True,
            text=True,
        )

    return run


def verdicts(done):
    return {each["name"]: each for each in json.loads(done.stdout)["operations"]}


@pytest.mark.parametrize(
    ("cuda", "sm", "installed", "cause", "package"),
    [
        (12040, 86, NVRTC_13, "NVRTC 13.0 needs driver 580", "nvidia-cuda-nvrtc-cu12"),
        (13000, 70, NVRTC_13, "NVRTC 13.0 cannot compile for sm_70", "nvidia-cuda-nvrtc-cu12"),
        (13000, 120, NVRTC_12, "NVRTC 12.4 cannot compile for sm_120", "nvidia-cuda-nvrtc==13"),
        (11040, 75, NVRTC_13 | NVRTC_12, "NVRTC 12.4 needs driver 525", "nvidia-cuda-nvrtc-cu11"),
        (12020, 80, {}, "none was found", "nvidia-cuda-nvrtc-cu12"),
    ],
)
def test_a_misfit_is_said_once_with_the_package(mufu, cuda, sm, installed, cause, package):
    done = mufu(VERIFY, cuda, sm, installed)
    [line] = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (3, "")
    assert cause in line and f"pip install {package}" in line


@pytest.mark.parametrize(
    ("cuda", "sm", "version"),
    [(13000, 90, "13.0"), (12040, 90, "12.4"), (13000, 70, "12.4"), (11080, 86, "11.8")],
)
def test_the_card_and_the_model_share_the_nvrtc_that_fits(mufu, cuda, sm, version):
    done = mufu(f"{VERIFY} --json expf", cuda, sm, EVERY_NVRTC)
    expf = verdicts(done)["expf"]
    assert json.loads(done.stdout)["card"]["compiler"] == expf["compiler"] == f"NVRTC {version}"
    assert expf["status"] == "different"


def test_a_driver_that_is_too_old_is_refused(mufu):
    done = mufu(VERIFY, 10020, 70, EVERY_NVRTC)
    assert done.returncode == 3 and "install driver 460" in done.stderr


def test_before_volta_rro_runs_and_fmul_rz_does_not(mufu):
    found = verdicts(mufu(f"{VERIFY} --json rro.sin __sinf __sinf(x)*x", 12040, 61, NVRTC_12))
    assert found.pop("rro.sin")["status"] == "different"
    assert [each["status"] for each in found.values()] == ["not_run", "not_run"]
    assert all("RRO, not by FMUL.RZ" in each["reason"] for each in found.values())

    done = mufu("study --gpu --out study", 12040, 61, NVRTC_12)
    assert done.returncode == 3 and "needs Volta" in done.stderr


def test_tanhf_names_the_nvrtc_that_has_it(mufu):
    done = mufu(f"{VERIFY} __tanhf", 12040, 86, NVRTC_12)
    assert done.returncode == 3 and "not run: it needs NVRTC 12.8" in done.stdout


@pytest.mark.parametrize("call", ["cuDevicePrimaryCtxRetain", "cuLaunchKernel"])
def test_a_fault_is_printed_once(mufu, call):
    done = mufu(f"{VERIFY} --full sin", 13000, 90, NVRTC_13 | {"FAIL": call, "ERROR": 719})
    assert done.returncode == 3 and (done.stdout + done.stderr).count("asked to fail") == 1


def test_ptx_that_is_too_new_for_the_driver_is_not_run(mufu):
    failing = NVRTC_12 | {"FAIL": "cuModuleLoadData", "ERROR": 222}
    done = mufu(f"{VERIFY} cvt.rn.f16.f32", 12040, 90, failing)
    assert done.returncode == 3 and "not run: its PTX version is too new" in done.stdout


def test_the_study_is_timed_without_the_calls_of_newer_drivers(mufu):
    done = mufu("study --gpu --out study --every 1000003 --sizes 1024", 12040, 90, NVRTC_12)
    assert (done.returncode, done.stderr) == (1, "")
    assert "DIFFER from its CPU version" in done.stdout
