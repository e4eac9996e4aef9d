add_library(dsverify_cli STATIC cli/arguments.cpp cli/bad_list.cpp cli/command.cpp cli/progress.cpp)
target_include_directories(dsverify_cli PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(dsverify_cli PUBLIC dsverify::dsverify fmt::fmt PRIVATE CLI11::CLI11 Threads::Threads)

add_executable(dsverify cli/main.cpp)
target_link_libraries(dsverify PRIVATE dsverify_cli)
add_dependencies(dsverify dsverify_modules)
