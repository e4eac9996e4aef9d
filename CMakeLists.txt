cmake_minimum_required(VERSION 3.22)
project(dsverify VERSION 0.2.0 LANGUAGES C CXX)

option(DSVERIFY_TESTS "Build the tests" ON)
option(DSVERIFY_CUDA "Build the CUDA module if nvcc and nvJPEG are found" ON)
option(DSVERIFY_UNITY "Compile each folder as one unit, which is several times as fast" ON)
option(DSVERIFY_WERROR "Treat warnings as errors" OFF)
set(DSVERIFY_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# No -march: the binary gets copied between machines, and picks its kernels at run time.
set(warnings -Wall -Wextra -Wpedantic -Wconversion -Wshadow $<$<BOOL:${DSVERIFY_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  list(APPEND warnings -Wno-restrict)  # GCC 12 raises it on "literal" + std::string
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${warnings}>")
# Position-independent code otherwise keeps GCC from inlining any function that a header does not define.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>")
if(DSVERIFY_SANITIZE)
  set(sanitize -fsanitize=${DSVERIFY_SANITIZE} -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${sanitize}>")
  add_link_options(-fsanitize=${DSVERIFY_SANITIZE})
endif()

include(tools/package/dependencies.cmake)
find_package(CLI11 REQUIRED)
find_package(CURL)
find_package(nlohmann_json REQUIRED)
find_program(FLATC flatc REQUIRED)
find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)
find_path(MSGPACK_INCLUDE_DIR msgpack/unpack.hpp REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED)
# Only imgcodecs is needed, and Debian's package of it has no CMake file.
find_path(OPENCV_INCLUDE_DIR opencv2/imgcodecs.hpp PATH_SUFFIXES opencv4)
find_library(OPENCV_CORE opencv_core)
find_library(OPENCV_IMGCODECS opencv_imgcodecs)
pkg_check_modules(image_libraries IMPORTED_TARGET libtiff-4 libwebp libwebpdemux libopenjp2)

# Adds the .cpp files of `folder` to a target, with those below it if RECURSE is given, and without
# those that follow EXCEPT.
# Most of a file's compile and lint time goes to the standard headers, which one unit reads only once.
# clang's path analysis follows included .cpp files only from a unit with "UnifiedSource" in its name.
function(dsverify_add_folder target folder)
  cmake_parse_arguments(given RECURSE "" EXCEPT ${ARGN})
  if(given_RECURSE)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  else()
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  endif()
  foreach(left_out ${given_EXCEPT})
    list(FILTER sources EXCLUDE REGEX /${left_out}$)
  endforeach()
  if(DSVERIFY_UNITY)
    list(TRANSFORM sources REPLACE "(.+)" "#include \"\\1\"  // NOLINT(bugprone-suspicious-include)\n")
    list(JOIN sources "" includes)
    string(MAKE_C_IDENTIFIER ${target}_${folder} name)
    set(sources ${CMAKE_CURRENT_BINARY_DIR}/UnifiedSource-${name}.cpp)
    file(GENERATE OUTPUT ${sources} CONTENT "${includes}")
  endif()
  target_sources(${target} PRIVATE ${sources})
endfunction()

# Modules are loaded on first need, from beside the command or from here.
set(DSVERIFY_MODULE_SUBDIR lib/dsverify)
add_custom_target(dsverify_modules)
function(dsverify_add_module name)
  add_library(dsverify_${name} MODULE ${ARGN})
  set_target_properties(dsverify_${name} PROPERTIES PREFIX "" OUTPUT_NAME dsverify-${name} CXX_VISIBILITY_PRESET hidden
    INSTALL_RPATH $ORIGIN
    # Otherwise CMake pads the path with empty entries, and those mean the working folder.
    BUILD_WITH_INSTALL_RPATH ON)
  target_include_directories(dsverify_${name} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  add_dependencies(dsverify_modules dsverify_${name})
  set_property(GLOBAL APPEND PROPERTY DSVERIFY_MODULES dsverify_${name})
endfunction()

add_subdirectory(src)
if(DSVERIFY_CUDA)
  add_subdirectory(cuda)
endif()
add_subdirectory(tools)
add_subdirectory(tools/package)
if(DSVERIFY_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
