# shellcheck shell=bash
# Source this from the repository's root. It installs what the machine lacks into .deps/, sets the
# shell up to build with it, and sets has_tools, has_ros and has_gazebo to true or false.
# ESMAC_TEST_ROS (jazzy or kilted) and ESMAC_TEST_GAZEBO (8, 9 or 10) choose what it installs.

ros_distro=${ESMAC_TEST_ROS:-jazzy}
gazebo_version=${ESMAC_TEST_GAZEBO:-8}
pins=$PWD/test/setup
ros_pins=$pins/$ros_distro.txt
case $ros_distro in
  jazzy | kilted) ;;
  *) echo "ESMAC_TEST_ROS must be jazzy or kilted." >&2 && return 1 ;;
esac
case $gazebo_version in
  8) gazebo_packages=(libgz-sim8=8.10.0 libgz-physics7=7.5.0) ;;
  9) gazebo_packages=(libgz-sim9=9.5.0 libgz-physics8=8.3.0) ;;
  10) gazebo_packages=(libgz-sim=10.1.0 libgz-physics=9.1.0) ;;
  *) echo "ESMAC_TEST_GAZEBO must be 8, 9 or 10." >&2 && return 1 ;;
esac
# Builds cache library paths, so each other combination of versions gets a separate directory.
deps=$PWD/.deps
[ "$ros_distro-$gazebo_version" = jazzy-8 ] || deps+=/$ros_distro-$gazebo_version

# install_once NAME RECIPE COMMAND...: runs the command unless it has succeeded here for this recipe.
install_once() {
  local name=$1 stamp=$deps/$1.installed recipe="$deps $2"
  shift 2
  [ -f "$stamp" ] && [ "$(cat "$stamp")" = "$recipe" ] && return 0
  echo "Installing $name into .deps/" >&2
  mkdir -p "$deps"
  if "$@" >"$deps/$name.log" 2>&1; then
    echo "$recipe" >"$stamp"
  else
    tail -n 15 "$deps/$name.log" >&2
    return 1
  fi
}

install_tools() {
  rm -f "$deps/ros.installed"
  # A sourced ROS 2 needs the system's Python packages, and the wheels must not see them.
  python3 -m venv --clear ${ros_is_sourced:+--system-site-packages} "$venv" &&
    "$venv/bin/pip" install --requirement "$pins/tools.txt"
}

# The wheels were made for Python alone, and need three repairs before C and Rust can use them.
install_ros() {
  "$venv/bin/pip" install --requirement "$ros_pins" || return 1
  local python_headers numpy_headers library
  python_headers=$("$venv/bin/python" -c 'import sysconfig; print(sysconfig.get_path("include"))')
  numpy_headers=$("$venv/bin/python" -c 'import numpy; print(numpy.get_include())')
  # Their CMake files contain paths of the machine that built them.
  sed -i -E -e "s#/opt/python/[^\";]*/numpy/_?core/include#$numpy_headers#g" \
    -e "s#/opt/python/[^\";]*/include/python[0-9.]+#$python_headers#g" "$venv"/share/*/cmake/*Export.cmake || return 1
  # They lack the library that picks a middleware.
  ln -sf librmw_fastrtps_cpp.so "$venv/lib/librmw_implementation.so"
  # rcl lists Python bindings as needed, which no program but Python can load.
  for library in "$venv"/lib/librcl{,_action,_lifecycle}.so; do
    "$venv/bin/patchelf" --print-needed "$library" | grep _generator_py |
      xargs -r -I{} "$venv/bin/patchelf" --remove-needed {} "$library"
  done
}

# No wheel provides tf2_msgs, the message package of /tf.
install_tf2_msgs() {
  rm -rf "$deps/tf2_msgs"
  colcon --log-base "$deps/tf2_msgs/log" build --paths "$pins/tf2_msgs" --merge-install \
    --build-base "$deps/tf2_msgs/build" --install-base "$deps/tf2_msgs/install" --cmake-args -DBUILD_TESTING=OFF
}

use_tf2_msgs() {
  local prefix=$deps/tf2_msgs/install
  export AMENT_PREFIX_PATH=$prefix:$AMENT_PREFIX_PATH CMAKE_PREFIX_PATH=$prefix:$CMAKE_PREFIX_PATH
  export LD_LIBRARY_PATH=$prefix/lib:$LD_LIBRARY_PATH
  PYTHONPATH=$(echo "$prefix"/lib/python*/site-packages)${PYTHONPATH:+:$PYTHONPATH}
  export PYTHONPATH
}

use_ros_wheels() {
  local libraries
  export ROS_DISTRO=$ros_distro ROS_VERSION=2 AMENT_PREFIX_PATH=$venv PATH=$venv/bin:$PATH
  export CMAKE_PREFIX_PATH=$venv${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
  for libraries in "$venv"/lib/python*/site-packages/ros_*.libs "$venv/lib"; do
    export LD_LIBRARY_PATH=$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
  done
  # Otherwise every Python process starts itself again to set the above.
  export _ROS_WHEELS_BOOTSTRAP_COMPLETE=1
}

# r2r's bindings need libclang. The wheel has no C headers of its own, so it borrows the compiler's.
use_libclang_wheel() {
  LIBCLANG_PATH=$(echo "$venv"/lib/python*/site-packages/clang/native)
  BINDGEN_EXTRA_CLANG_ARGS="-isystem $(cc -print-file-name=include)"
  export LIBCLANG_PATH BINDGEN_EXTRA_CLANG_ARGS
}

gazebo_is_installed() {
  rm -rf "$deps/gazebo-probe"
  cmake -S src/gazebo/shim -B "$deps/gazebo-probe" >/dev/null 2>&1
}

install_gazebo() {
  local conda
  for conda in micromamba mamba conda; do
    if command -v "$conda" >/dev/null; then
      rm -rf "$deps/gazebo"
      "$conda" create --yes --prefix "$deps/gazebo" --override-channels --channel conda-forge "${gazebo_packages[@]}"
      return
    fi
  done
  echo "Gazebo is not installed, and there is no micromamba, mamba or conda to get it with."
  return 1
}

has_tools=false has_ros=false has_gazebo=false
venv=$deps/python
ros_is_sourced=
if [ -n "${ROS_DISTRO:-}" ] && [[ ":${AMENT_PREFIX_PATH:-}:" != *":$venv:"* ]]; then
  ros_is_sourced=yes
fi

if install_once tools "$ros_is_sourced $(cat "$pins/tools.txt" "$ros_pins")" install_tools; then
  has_tools=true
  export PATH=$PATH:$venv/bin
  [ -n "${LIBCLANG_PATH:-}" ] || use_libclang_wheel
  if [ -n "$ros_is_sourced" ]; then
    has_ros=true
  elif install_once ros "$(cat "$ros_pins")" install_ros; then
    use_ros_wheels
    if install_once tf2_msgs "$(cat "$ros_pins")" install_tf2_msgs; then
      has_ros=true
      use_tf2_msgs
    fi
  fi
  if gazebo_is_installed; then
    has_gazebo=true
  elif install_once gazebo "${gazebo_packages[*]}" install_gazebo; then
    has_gazebo=true
    export ESMAC_GAZEBO_PREFIX=$deps/gazebo
  fi
fi
