find_package(GTest REQUIRED)
find_path(SIMDE_INCLUDE_DIR simde/x86/avx512.h REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp support/*.cpp)
add_executable(dsverify_tests ${sources})
target_include_directories(dsverify_tests PRIVATE .)
target_include_directories(dsverify_tests SYSTEM PRIVATE ${SIMDE_INCLUDE_DIR})
target_compile_definitions(dsverify_tests PRIVATE
  DSVERIFY_COMMAND="$<TARGET_FILE:dsverify>" DSVERIFY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(dsverify_tests PRIVATE
  dsverify_cli GTest::gmock GTest::gtest_main nlohmann_json::nlohmann_json PkgConfig::lmdb
  JPEG::JPEG ZLIB::ZLIB)
# All reading and writing goes through these two calls: support/failing_io.cpp makes them fail.
target_link_options(dsverify_tests PRIVATE -Wl,--wrap=pread,--wrap=pwrite)
set_source_files_properties(emulated_avx512.cpp PROPERTIES COMPILE_OPTIONS "-O1;-Wno-psabi")
# Optimising the tests themselves would only slow the build.
target_compile_options(dsverify_tests PRIVATE -O0)
add_dependencies(dsverify_tests dsverify)

include(GoogleTest)
gtest_discover_tests(dsverify_tests NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 600)
