cmake_minimum_required(VERSION 3.22)

include(cmake/find_cargo.cmake)
include(cmake/check_libclang.cmake)

project(esmac)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
set(standard_messages diagnostic_msgs geometry_msgs nav_msgs rosgraph_msgs sensor_msgs std_msgs std_srvs tf2_msgs
  visualization_msgs)
foreach(package IN LISTS standard_messages)
  find_package(${package} REQUIRED)
endforeach()

file(GLOB messages CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" msg/*.msg srv/*.srv)
rosidl_generate_interfaces(esmac ${messages} DEPENDENCIES std_msgs)

option(ESMAC_GAZEBO "Build with Gazebo if a supported gz-sim is installed" ON)
set(features ros)
if(ESMAC_GAZEBO)
  include(cmake/probe_gazebo.cmake)
  if(has_gazebo)
    string(APPEND features ",gazebo")
  endif()
endif()

# r2r reads messages only from an installed prefix, and ours are not installed yet. So we stage one.
set(staged "${PROJECT_BINARY_DIR}/staged_messages")
list(JOIN messages "\n" message_lines)
file(WRITE "${staged}/share/ament_index/resource_index/rosidl_interfaces/esmac" "${message_lines}\n")
add_custom_target(stage_messages
  COMMAND "${CMAKE_COMMAND}" -E make_directory "${staged}/lib"
  COMMAND "${CMAKE_COMMAND}" -E copy_directory
    "${PROJECT_BINARY_DIR}/rosidl_generator_c/esmac" "${staged}/include/esmac/esmac"
  COMMAND "${CMAKE_COMMAND}" -E copy_directory
    "${PROJECT_BINARY_DIR}/rosidl_typesupport_introspection_c/esmac" "${staged}/include/esmac/esmac"
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different
    $<TARGET_FILE:esmac__rosidl_generator_c>
    $<TARGET_FILE:esmac__rosidl_typesupport_c>
    $<TARGET_FILE:esmac__rosidl_typesupport_introspection_c>
    "${staged}/lib"
  VERBATIM)

# An earlier install of esmac would give r2r its old messages.
cmake_path(CONVERT "$ENV{AMENT_PREFIX_PATH}" TO_CMAKE_PATH_LIST sourced_prefixes)
set(ros_prefixes "${staged}")
foreach(prefix IN LISTS sourced_prefixes)
  if(NOT prefix STREQUAL CMAKE_INSTALL_PREFIX OR EXISTS "${prefix}/share/rcl")
    string(APPEND ros_prefixes ":${prefix}")
  endif()
endforeach()

# r2r makes its bindings again only when one of its variables changes, so one carries the messages' hash.
set(hashes "")
foreach(message_file IN LISTS messages)
  file(MD5 "${PROJECT_SOURCE_DIR}/${message_file}" hash)
  string(APPEND hashes "${hash}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${message_file}")
endforeach()
string(MD5 messages_hash "${hashes}")

# r2r does not know Kilted by name, but its Jazzy bindings fit.
string(REPLACE kilted jazzy r2r_distro "$ENV{ROS_DISTRO}")

configure_file(cmake/cargo.sh.in cargo.sh @ONLY FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
set(ESMAC_CARGO_TARGETS --bins CACHE STRING "The options that select the targets of cargo build")
add_custom_target(cargo_build ALL
  COMMAND "${PROJECT_BINARY_DIR}/cargo.sh" build --release --locked --quiet ${ESMAC_CARGO_TARGETS}
  COMMENT "Building the Rust programs"
  VERBATIM)
add_dependencies(cargo_build stage_messages)

set(built "${PROJECT_BINARY_DIR}/cargo/release")
foreach(program esmac evolver evaluator controller watchdog robot_sim)
  install(PROGRAMS "${built}/${program}" DESTINATION lib/esmac)
endforeach()
install(DIRECTORY config docs examples launch worlds DESTINATION share/esmac
  PATTERN __pycache__ EXCLUDE PATTERN esmac_launch EXCLUDE)
ament_python_install_package(esmac_launch PACKAGE_DIR launch/esmac_launch)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
