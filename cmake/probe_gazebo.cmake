# Sets has_gazebo to whether the shim compiles against the installed Gazebo, and prints the cause if it does not.
# The shim is a separate CMake project, so that Gazebo's dependencies cannot be taken for ROS's.
set(gazebo_prefixes "$ENV{ESMAC_GAZEBO_PREFIX}:$ENV{CMAKE_PREFIX_PATH}")
set(probe_directory "${CMAKE_CURRENT_BINARY_DIR}/gazebo_probe")
# The cache would keep the Gazebo of the last build. The object file stays, so an unchanged shim is compiled once.
file(REMOVE "${probe_directory}/CMakeCache.txt")
execute_process(
  COMMAND "${CMAKE_COMMAND}" -E env "ESMAC_GAZEBO_PREFIX=${gazebo_prefixes}"
    "${CMAKE_COMMAND}" -S "${CMAKE_CURRENT_LIST_DIR}/../src/gazebo/shim" -B "${probe_directory}"
  OUTPUT_QUIET ERROR_VARIABLE probe_errors RESULT_VARIABLE probe_status)
if(probe_status EQUAL 0)
  execute_process(COMMAND "${CMAKE_COMMAND}" --build "${probe_directory}"
    OUTPUT_VARIABLE probe_errors ERROR_VARIABLE probe_errors RESULT_VARIABLE probe_status)
  string(PREPEND probe_errors "src/gazebo/shim does not compile against the installed gz-sim:\n")
endif()
if(probe_status EQUAL 0)
  set(has_gazebo TRUE)
else()
  set(has_gazebo FALSE)
  message(NOTICE "Building esmac without Gazebo, because:\n${probe_errors}")
endif()
