find_package(GTest REQUIRED)
find_package(LibArchive REQUIRED)
find_path(SIMDE_INCLUDE_DIR simde/x86/avx512.h REQUIRED)
# Optimising the tests themselves would only slow the build.
add_compile_options(-O0)

add_library(dsverify_test_support STATIC)
dsverify_add_unit(dsverify_test_support support EXCEPT emulated_avx512.cpp failing_io.cpp sanitizer_options.cpp)
target_include_directories(dsverify_test_support PUBLIC .)
target_compile_definitions(dsverify_test_support PRIVATE
  DSVERIFY_COMMAND="$<TARGET_FILE:dsverify>" DSVERIFY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(dsverify_test_support PUBLIC
  dsverify_cli GTest::gmock GTest::gtest_main nlohmann_json::nlohmann_json PkgConfig::lmdb JPEG::JPEG PNG::PNG ZLIB::ZLIB
  LibArchive::LibArchive PkgConfig::image_libraries)

if(DSVERIFY_SANITIZE)
  target_sources(dsverify PRIVATE support/sanitizer_options.cpp)
endif()

# A process for each test would spend half of its time in starting, so each runs a share of them.
function(dsverify_add_tests name shares)
  add_executable(${name} support/sanitizer_options.cpp ${ARGN})
  target_link_libraries(${name} PRIVATE dsverify_test_support)
  add_dependencies(${name} dsverify)
  math(EXPR last "${shares} - 1")
  foreach(share RANGE ${last})
    add_test(NAME ${name}.${share} COMMAND ${name} --gtest_brief=1)
    set_tests_properties(${name}.${share} PROPERTIES TIMEOUT 3600 ENVIRONMENT
      "GTEST_TOTAL_SHARDS=${shares};GTEST_SHARD_INDEX=${share};XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache")
  endforeach()
endfunction()

dsverify_add_tests(dsverify_tests 3 support/emulated_avx512.cpp fuzz/judges.cpp fuzz/targets.cpp support/failing_io.cpp)
# The tests lie as the source does.
dsverify_add_unit(dsverify_tests meaning operations commands)
dsverify_add_unit(dsverify_tests core formats integrity)
target_include_directories(dsverify_tests SYSTEM PRIVATE ${SIMDE_INCLUDE_DIR})
# All reading and writing goes through these calls: support/failing_io.cpp makes them fail.
target_link_options(dsverify_tests PRIVATE -Wl,--wrap=statfs,--wrap=pread,--wrap=pwrite,--wrap=fsync,--wrap=rename,--wrap=link,--wrap=linkat,--wrap=unlink,--wrap=statvfs)
set_source_files_properties(support/emulated_avx512.cpp PROPERTIES COMPILE_OPTIONS "-O1;-Wno-psabi")

# A program of their own, for tools/gpu-selftest.sh to carry to a GPU.
dsverify_add_tests(dsverify_gpu_tests 1 gpu/real_device_test.cpp)

# The system's own Python is the one that has its Pillow.
find_program(PYTHON python3 HINTS /usr/bin REQUIRED)
if(NOT DSVERIFY_SANITIZE)
  add_test(NAME PythonApi COMMAND ${PYTHON} -B -m unittest test_api test_reader WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/python)
  list(APPEND python_tests PythonApi)
endif()
add_test(NAME Watch COMMAND ${PYTHON} -B -m unittest test_watch WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/python)
add_test(NAME Decoders COMMAND ${PYTHON} -B -m unittest test_decoders WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/python)
foreach(tests test_sources.Http test_sources.HttpWithoutRanges test_sources.HttpThatBreaksOff test_sources.HttpFromMirrors
    test_sources.HttpLimits test_sources.HttpFaults test_sources.Ssh test_s3 test_hub)
  string(REGEX REPLACE "^test_(sources.)?" "" source ${tests})
  add_test(NAME Sources.${source} COMMAND ${PYTHON} -B -m unittest ${tests} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/python)
  list(APPEND python_tests Sources.${source})
endforeach()
add_test(NAME Loaders COMMAND ${PROJECT_SOURCE_DIR}/build-writers/bin/python -B -m unittest test_loaders.Quick
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/python)
add_test(NAME Media COMMAND ${PROJECT_SOURCE_DIR}/build-writers/bin/python -B -m unittest test_media
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/python)
add_test(NAME Guides COMMAND ${PYTHON} -B -m unittest test_guides WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/python)
foreach(part Finding LookAlikes Splits Cleaning)
  add_test(NAME Copies.${part} COMMAND ${PYTHON} -B -m unittest test_copies.${part} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/python)
  list(APPEND python_tests Copies.${part})
endforeach()
add_test(NAME Page COMMAND ${PYTHON} -B -m unittest test_page WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/python)
add_test(NAME ReferenceDecoders COMMAND ${PYTHON} -B -m unittest test_decoders WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/python)
set_tests_properties(ReferenceDecoders PROPERTIES ENVIRONMENT DSVERIFY_DECODER=reference)
set_tests_properties(Watch Decoders ReferenceDecoders Loaders Media Guides Page ${python_tests} PROPERTIES ENVIRONMENT_MODIFICATION
  "PYTHONPATH=set:${PROJECT_BINARY_DIR}/python;PATH=path_list_prepend:${PROJECT_BINARY_DIR};XDG_CACHE_HOME=set:${CMAKE_CURRENT_BINARY_DIR}/cache")

add_executable(dsverify_fuzzer EXCLUDE_FROM_ALL fuzz/main.cpp fuzz/judges.cpp fuzz/targets.cpp support/sanitizer_options.cpp)
target_compile_options(dsverify_fuzzer PRIVATE -O1)
target_include_directories(dsverify_fuzzer PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(dsverify_fuzzer PRIVATE dsverify::dsverify fmt::fmt ZLIB::ZLIB PkgConfig::image_libraries)
add_dependencies(dsverify_fuzzer dsverify_codecs)
target_link_options(dsverify_fuzzer PRIVATE -fsanitize=fuzzer)
