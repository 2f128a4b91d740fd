# shellcheck shell=bash
# Source this after environment.sh, from the repository's root.

# Builds esmac with colcon, and sets the shell up to run it.
build_workspace() {
  # Uses a symbolic link, because CMake rejects numpy's headers in .deps/ if they appear to be in the source tree.
  workspace=$deps/workspace
  mkdir -p "$workspace/src"
  ln -sfn "$PWD" "$workspace/src/esmac"
  # With the examples, the dependencies get the features that `cargo test` needs, so it compiles none again.
  local arguments=(--paths src/esmac --cmake-force-configure --cmake-args "-DESMAC_CARGO_TARGETS=--bins;--examples")
  if ! (cd "$workspace" && MAKEFLAGS=-j$(nproc) colcon build "${arguments[@]}" >build.log 2>&1); then
    tail -n 60 "$workspace/build.log"
    exit 1
  fi
  set +u
  source "$workspace/install/local_setup.bash"
  set -u
  export ESMAC_PROGRAMS=$workspace/install/esmac/lib/esmac
  export ESMAC_EXAMPLES=$workspace/build/esmac/cargo/release/examples
}

# Restricts discovery to localhost, and uses a separate network namespace if permitted.
isolated() {
  export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST ROS_STATIC_PEERS= ROS_DOMAIN_ID=$((1 + BASHPID % 100))
  export GZ_IP=127.0.0.1 GZ_PARTITION=esmac-test-$BASHPID ROS_LOG_DIR=$deps/ros-logs
  local prepare='ip link set lo up && mount -t tmpfs tmpfs /dev/shm'
  if unshare --net --mount sh -c "$prepare" 2>/dev/null; then
    unshare --net --mount sh -c "$prepare"' && exec "$@"' sh "$@"
  else
    "$@"
  fi
}
