"""The emulator's instructions against CUTLASS: operands are laid out, and results read, by CuTe."""

import os
import re
import subprocess
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import pytest

CUTE_PROGRAM = Path(__file__).resolve().parents[1] / "emulator" / "checks" / "cute_layouts.cpp"
SWIZZLES = ["plain", "32", "64", "128"]
# These two mirror tests/emulator/checks/instruction_probe.cu.
INSTRUCTIONS = [
    "mma",
    "ldmatrix",
    "ldmatrix_transposed",
    "stmatrix",
    "wgmma_registers",
    "wgmma_shared",
    "tile_load",
]
MACHINE = np.dtype(
    [
        ("shared", "u2", (2, 128 * 64)),
        ("a", "u2", (128, 8)),
        ("b", "u2", (128, 4)),
        ("c", "f4", (128, 64)),
        ("instruction", "u8"),
        ("a_descriptor", "u8"),
        ("b_descriptor", "u8"),
        ("along_n", "u8"),
    ]
)


@pytest.fixture(scope="module")
def execute(bin_dir):
    probe = bin_dir / "instruction_probe"
    if not probe.exists():
        pytest.skip("the emulator is not built")

    def run(instruction, machine):
        machine["instruction"] = INSTRUCTIONS.index(instruction)
        environment = os.environ | {"LYRE_EMULATOR_CARD": "sm_90"}
        output = subprocess.check_output([probe], input=machine.tobytes(), env=environment)
        return np.frombuffer(output, MACHINE)[0]

    return run


@pytest.fixture(scope="module")
def cute(execute, bin_dir, tmp_path_factory):
    """CuTe's tables by name. They need the headers of the toolkit that the build found."""
    cache = (bin_dir.parent / "CMakeCache.txt").read_text()
    toolkit = Path(re.search(r"CUDAToolkit_BIN_DIR:PATH=(.*)", cache)[1]).parent / "include"
    cutlass = distribution("nvidia-cutlass").locate_file("cutlass_library/source/include")
    program = tmp_path_factory.mktemp("cute") / "layouts"
    includes = [f"-I{folder}" for folder in (cutlass, toolkit, toolkit / "cccl")]
    subprocess.check_call(["g++", "-std=c++17", "-w", *includes, CUTE_PROGRAM, "-o", program])
    tables = re.findall(r"table (\w+) (\d+) (.*)", subprocess.check_output([program], text=True))
    return {
        name: np.array(text.split(), "u8").reshape(int(rows), -1) for name, rows, text in tables
    }


@pytest.fixture
def machine():
    return np.zeros((), MACHINE)


def small_integers(*shapes):
    """Matrices whose products are exact in bfloat16 and float."""
    generator = np.random.default_rng(0)
    return [generator.integers(-20, 20, shape).astype("f4") for shape in shapes]


def bfloat16(values):
    return (values.view("u4") >> 16).astype("u2")


def fragments(matrix, layout):
    return matrix.flatten(order="F")[layout]


def test_mma(execute, cute, machine):
    a, b, c = small_integers((16, 16), (8, 16), (16, 8))
    machine["a"][:32] = fragments(bfloat16(a), cute["mma_a"])
    machine["b"][:32] = fragments(bfloat16(b), cute["mma_b"])
    machine["c"][:32, :4] = fragments(c, cute["mma_c"])
    result = execute("mma", machine)["c"][:32, :4]
    np.testing.assert_array_equal(result, fragments(a @ b.T + c, cute["mma_c"]))


@pytest.mark.parametrize("instruction", ["ldmatrix", "ldmatrix_transposed"])
def test_ldmatrix(execute, cute, machine, instruction):
    machine["shared"][0, :256] = np.arange(256)
    np.testing.assert_array_equal(execute(instruction, machine)["a"][:32], cute[instruction])


def test_stmatrix(execute, cute, machine):
    machine["a"][:32] = cute["stmatrix"]
    np.testing.assert_array_equal(execute("stmatrix", machine)["shared"][0, :256], np.arange(256))


@pytest.mark.parametrize("instruction", ["wgmma_registers", "wgmma_shared"])
@pytest.mark.parametrize("along", ["k", "n"])
@pytest.mark.parametrize("swizzle", SWIZZLES)
def test_wgmma(execute, cute, machine, instruction, along, swizzle):
    a, b, c = small_integers((64, 64), (128, 64), (64, 128))
    a_name, b_name = f"k_{swizzle}", f"{along}_{swizzle}"
    machine["shared"][0][cute[a_name][:64]] = bfloat16(a)
    machine["shared"][1][cute[b_name]] = bfloat16(b)
    machine["c"] = fragments(c, cute["wgmma_c"])
    machine["along_n"] = along == "n"
    b_start = machine["shared"][0].nbytes // 16
    for step in range(4):
        machine["a"] = fragments(bfloat16(a)[:, 16 * step : 16 * step + 16], cute["wgmma_a"])
        machine["a_descriptor"] = cute[f"{a_name}_descriptors"][0, step]
        machine["b_descriptor"] = int(cute[f"{b_name}_descriptors"][0, step]) + b_start
        machine["c"] = execute(instruction, machine)["c"]
    np.testing.assert_array_equal(machine["c"], fragments(a @ b.T + c, cute["wgmma_c"]))


def test_tile_load_swizzles_as_wgmma_expects(execute, cute, machine):
    tile = np.arange(64 * 64).reshape(64, 64)
    machine["shared"][0, : tile.size] = tile.flatten()
    loaded = execute("tile_load", machine)["shared"][0]
    np.testing.assert_array_equal(loaded[cute["k_128"][:64]], tile)
