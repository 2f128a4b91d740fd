# build.rs builds this when the feature `gazebo` is on. Whether it builds is also how the colcon
# build learns that Gazebo is usable.
cmake_minimum_required(VERSION 3.22)
project(esmac_gazebo_shim C CXX)

# esmac uses a separate variable, so that a conda prefix is not searched for ROS's libraries and Python too.
cmake_path(CONVERT "$ENV{ESMAC_GAZEBO_PREFIX}" TO_CMAKE_PATH_LIST prefixes)
list(PREPEND CMAKE_PREFIX_PATH ${prefixes})

find_package(gz_sim_vendor QUIET)
# Since gz-sim 10 the name has no version. One search for all, so that the first prefix wins.
set(names gz-sim8 gz-sim9 gz-sim)
find_package(any_gz_sim NAMES ${names} QUIET)
foreach(name IN LISTS names)
  if(TARGET ${name}::core)
    set(gz_sim ${name})
    break()
  endif()
endforeach()
set(requirement "esmac needs gz-sim 8.9 or a later 8, 9.1 or a later 9, or 10. See docs/gazebo.md.")
if(NOT gz_sim)
  message(FATAL_ERROR
    "gz-sim was not found. ${any_gz_sim_NOT_FOUND_MESSAGE}\n${requirement}\nSource a ROS 2 install that has "
    "gz_sim_vendor, or set ESMAC_GAZEBO_PREFIX to where Gazebo is installed.")
endif()
find_file(raycast_header gz/sim/components/RaycastData.hh PATHS ${${gz_sim}_INCLUDE_DIRS} NO_DEFAULT_PATH NO_CACHE)
if(NOT raycast_header)
  message(FATAL_ERROR
    "gz-sim ${any_gz_sim_VERSION} in ${any_gz_sim_DIR} cannot cast rays: it has no RaycastData.hh.\n${requirement}")
endif()

add_library(shim MODULE shim.cpp)
target_compile_features(shim PRIVATE cxx_std_17)
target_link_libraries(shim PRIVATE ${gz_sim}::core)
# Since 8.16 and 10.6, gz-sim casts rays only on request. Such changes are backported, so the header decides.
file(STRINGS "${raycast_header}" needs_raycast_lines REGEX "using NeedsRaycast")
if(needs_raycast_lines)
  target_compile_definitions(shim PRIVATE HAS_NEEDS_RAYCAST)
endif()
set_target_properties(shim PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON PREFIX "" SUFFIX ".so")
target_link_options(shim PRIVATE -s)
install(TARGETS shim DESTINATION .)
