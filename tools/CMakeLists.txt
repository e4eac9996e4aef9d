file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
list(FILTER sources EXCLUDE REGEX /main.cpp$)
add_library(dsverify_cli STATIC ${sources})
target_include_directories(dsverify_cli PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(dsverify_cli PUBLIC dsverify::dsverify fmt::fmt PRIVATE CLI11::CLI11 Threads::Threads)

add_executable(dsverify cli/main.cpp)
target_link_libraries(dsverify PRIVATE dsverify_cli)
add_dependencies(dsverify dsverify_modules)
