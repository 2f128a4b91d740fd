"""What the configure step does about a missing or old Rust, libclang or Gazebo. Each is a fake in tmp_path."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from processes import TIMEOUT

ROOT = Path(__file__).parents[2]
SHIM = ROOT / "src/gazebo/shim"
CMAKE = shutil.which("cmake")
MINIMUM_RUST = re.search(r'^rust-version = "(.+)"', (ROOT / "Cargo.toml").read_text(), re.MULTILINE)[1]
RAYCAST_HEADER = "gz/sim/components/RaycastData.hh"


def run_cmake(directory, arguments, environment):
    """Returns the exit status, and the output without CMake's line wrapping."""
    command, environment = [CMAKE, *arguments], {name: str(value) for name, value in environment.items()}
    result = subprocess.run(command, cwd=directory, env=environment, capture_output=True, text=True, timeout=TIMEOUT)
    return result.returncode, " ".join((result.stdout + result.stderr).split())


def write_file(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def write_toolchain(directory, version):
    """Its cargo builds by printing the version of the rustc that the real one would run."""
    cargo = f'if [ "$1" = --version ]; then echo "cargo {version} (0 2024-01-01)"; else "${{RUSTC:-rustc}}"; fi'
    for name, script in {"cargo": cargo, "rustc": f"echo rustc {version}"}.items():
        write_file(directory / name, f"#!/bin/sh\n{script}\n").chmod(0o755)


def write_gazebo(prefix, name, version, headers):
    """A gz-sim package with empty headers."""
    directory = prefix / "lib/cmake" / name
    write_file(directory / f"{name}-config-version.cmake", f"set(PACKAGE_VERSION {version})")
    config = f"""add_library({name}::core INTERFACE IMPORTED)
        set({name}_INCLUDE_DIRS "{prefix}/include")
        target_include_directories({name}::core INTERFACE "{prefix}/include")"""
    for header in headers:
        write_file(prefix / "include" / header)
    write_file(directory / f"{name}-config.cmake", config)


def list_shim_headers():
    return set(re.findall(r"#include <(.+\.hh)>", (SHIM / "shim.cpp").read_text()))


def run_module(directory, name, **environment):
    return run_cmake(directory, ["-P", ROOT / f"cmake/{name}.cmake"], environment)


def probe_gazebo(directory):
    status, output = run_module(directory, "probe_gazebo", PATH=os.environ["PATH"], ESMAC_GAZEBO_PREFIX=directory)
    assert status == 0 and "Building esmac without Gazebo" in output, output
    return output


@pytest.mark.parametrize("version", ["1.75.0", "1.9.0"])
def test_old_cargo_is_rejected_with_the_required_version(tmp_path, version):
    write_toolchain(tmp_path / "apt", version)
    status, output = run_module(tmp_path, "find_cargo", HOME=tmp_path, PATH=tmp_path / "apt")
    assert status != 0 and f"needs Rust {MINIMUM_RUST} or newer" in output
    assert f"{tmp_path}/apt/cargo is version {version}" in output


def test_missing_cargo_is_rejected_with_the_required_version(tmp_path):
    status, output = run_module(tmp_path, "find_cargo", HOME=tmp_path, PATH=tmp_path)
    assert status != 0 and f"needs Rust {MINIMUM_RUST} or newer" in output and "no cargo" in output


@pytest.mark.parametrize("expected", [".cargo/bin", "cargo home/bin", "opt"])
def test_first_cargo_that_is_new_enough_is_selected(tmp_path, expected):
    for directory in (".cargo/bin", "cargo home/bin", "apt", "opt"):
        write_toolchain(tmp_path / directory, f"{MINIMUM_RUST}.0" if directory == expected else "1.75.0")
    path = f"{tmp_path}/apt:{tmp_path}/opt"
    status, output = run_module(tmp_path, "find_cargo", HOME=tmp_path, CARGO_HOME=tmp_path / "cargo home", PATH=path)
    assert status == 0 and f"{tmp_path}/{expected}/cargo, {tmp_path}/{expected}/rustc" in output


def test_missing_libclang_is_rejected_with_the_package_name(tmp_path):
    write_file(tmp_path / "libclang-cpp.so.18")
    status, output = run_module(tmp_path, "check_libclang", LIBCLANG_PATH=tmp_path)
    assert status != 0 and "libclang-dev" in output and str(tmp_path) in output


@pytest.mark.parametrize("name", ["libclang.so", "libclang.so.1", "libclang-18.so", "libclang-18.so.1"])
def test_libclang_is_found_where_bindgen_finds_it(tmp_path, name):
    library = write_file(tmp_path / name)
    for variable, path in [("LIBCLANG_PATH", library), ("LIBCLANG_PATH", tmp_path), ("LD_LIBRARY_PATH", tmp_path)]:
        assert run_module(tmp_path, "check_libclang", **{variable: path}) == (0, "")


@pytest.mark.parametrize(("name", "version"), [("gz-sim8", "8.8.0"), ("gz-sim9", "9.0.0")])
def test_shim_rejects_gazebo_without_ray_casting(tmp_path, name, version):
    """build.rs configures the same project, so `cargo build --features gazebo` fails with this message."""
    write_gazebo(tmp_path, name, version, list_shim_headers() - {RAYCAST_HEADER})
    environment = {"PATH": os.environ["PATH"], "ESMAC_GAZEBO_PREFIX": tmp_path}
    status, output = run_cmake(tmp_path, ["-S", SHIM, "-B", "build"], environment)
    assert status != 0
    assert all(text in output for text in (f"gz-sim {version} in {tmp_path}", "RaycastData.hh", "8.9", "9.1")), output


@pytest.mark.parametrize("declaration", ["", "using NeedsRaycast = Component<bool, class NeedsRaycastTag>;"])
def test_shim_requests_ray_casts_where_gazebo_requires_it(tmp_path, declaration):
    write_gazebo(tmp_path, "gz-sim", "10.6.0", [])
    write_file(tmp_path / "include" / RAYCAST_HEADER, declaration)
    environment = {"PATH": os.environ["PATH"], "ESMAC_GAZEBO_PREFIX": tmp_path}
    status, output = run_cmake(tmp_path, ["-S", SHIM, "-B", "build", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"], environment)
    assert status == 0, output
    assert ("-DHAS_NEEDS_RAYCAST" in (tmp_path / "build/compile_commands.json").read_text()) == bool(declaration)


def test_probe_reports_any_missing_header(tmp_path):
    write_gazebo(tmp_path, "gz-sim8", "8.10.0", list_shim_headers() - {"sdf/Root.hh"})
    assert "sdf/Root.hh" in probe_gazebo(tmp_path)


def test_probe_reports_a_missing_declaration(tmp_path):
    write_gazebo(tmp_path, "gz-sim", "11.0.0", list_shim_headers())
    assert "does not compile" in probe_gazebo(tmp_path)


def test_configure_recovers_from_old_cargo_and_omits_old_gazebo(tmp_path):
    # CMake refuses numpy's headers in .deps/ if they seem to be in the source tree.
    (tmp_path / "source").symlink_to(ROOT)
    write_toolchain(tmp_path / "apt", "1.75.0")
    write_gazebo(tmp_path, "gz-sim8", "8.3.0", list_shim_headers() - {RAYCAST_HEADER})
    overrides = {"PATH": f"{tmp_path}/apt:{os.environ['PATH']}", "HOME": tmp_path, "ESMAC_GAZEBO_PREFIX": tmp_path}
    environment = {name: value for name, value in os.environ.items() if name not in ("CARGO_HOME", "RUSTC")} | overrides
    arguments = ["-S", "source", "-B", "build"]

    status, output = run_cmake(tmp_path, arguments, environment | {"PATH": tmp_path / "apt"})
    assert status != 0 and f"needs Rust {MINIMUM_RUST} or newer" in output, output

    write_toolchain(tmp_path / ".cargo/bin", "1.100.0")
    status, output = run_cmake(tmp_path, arguments, environment)
    assert status == 0 and "without Gazebo" in output and "gz-sim 8.3.0" in output, output
    script = tmp_path / "build/cargo.sh"
    assert '--features "ros"' in script.read_text()
    assert subprocess.check_output([script, "build"], env=environment, text=True) == "rustc 1.100.0\n"
