# r2r's bindgen loads libclang minutes into the build. These are the directories that it searches.
if(DEFINED ENV{LIBCLANG_PATH})
  set(libclang_directories "$ENV{LIBCLANG_PATH}")
  if(NOT IS_DIRECTORY "${libclang_directories}" AND EXISTS "${libclang_directories}")
    cmake_path(GET libclang_directories PARENT_PATH libclang_directories)
  endif()
  set(libclang_location "in LIBCLANG_PATH (`$ENV{LIBCLANG_PATH}`)")
else()
  set(llvm_config llvm-config)
  if(DEFINED ENV{LLVM_CONFIG_PATH})
    set(llvm_config "$ENV{LLVM_CONFIG_PATH}")
  endif()
  execute_process(COMMAND "${llvm_config}" --prefix
    OUTPUT_VARIABLE llvm_prefix OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  string(REPLACE ":" ";" libclang_directories "$ENV{LD_LIBRARY_PATH}:$ENV{LIBRARY_PATH}")
  list(APPEND libclang_directories "${llvm_prefix}/bin" "${llvm_prefix}/lib*" /usr/local/llvm*/lib*
    /usr/local/lib* /usr/local/lib*/* /usr/local/lib*/*/* /usr/lib* /usr/lib*/* /usr/lib*/*/*)
  set(libclang_location "on this system")
endif()

set(libclang_files "")
foreach(directory IN LISTS libclang_directories)
  file(GLOB libclang_files "${directory}/libclang.so*" "${directory}/libclang-[0-9]*.so*")
  if(libclang_files)
    break()
  endif()
endforeach()
if(NOT libclang_files)
  message(FATAL_ERROR
    "esmac needs libclang to generate its ROS 2 bindings, but there is no libclang.so ${libclang_location}. "
    "Install the package libclang-dev, or set LIBCLANG_PATH to the directory that contains the library.")
endif()
