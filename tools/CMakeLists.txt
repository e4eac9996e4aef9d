add_library(dsverify_cli STATIC)
dsverify_add_unit(dsverify_cli cli EXCEPT main.cpp)
# It only parses arguments and prints, and optimising CLI11 takes longer than any other unit.
target_compile_options(dsverify_cli PRIVATE $<$<CONFIG:Release>:-O1>)
target_include_directories(dsverify_cli PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(dsverify_cli PUBLIC dsverify::dsverify fmt::fmt PRIVATE CLI11::CLI11 Threads::Threads)

add_executable(dsverify cli/main.cpp)
target_link_libraries(dsverify PRIVATE dsverify_cli)
add_dependencies(dsverify dsverify_modules)

add_subdirectory(python)

# The command again, with a meter in place of its scheduler.
add_executable(serial_share EXCLUDE_FROM_ALL cli/main.cpp benchmark/serial_share.cpp)
target_link_libraries(serial_share PRIVATE dsverify_cli)
target_link_options(serial_share PRIVATE -Wl,--wrap=pthread_mutex_lock,--wrap=pthread_mutex_unlock)

# The benchmark's peers that are not commands already.
add_executable(bare_read EXCLUDE_FROM_ALL benchmark/bare_read.cpp)
target_link_libraries(bare_read PRIVATE Threads::Threads)
add_executable(delay EXCLUDE_FROM_ALL benchmark/delay.cpp)
target_link_libraries(delay PRIVATE Threads::Threads)
add_library(slow_calls MODULE EXCLUDE_FROM_ALL benchmark/slow_calls.cpp)
target_link_libraries(slow_calls PRIVATE ${CMAKE_DL_LIBS})
if(TARGET dsverify_opencv)
  add_executable(imdecode EXCLUDE_FROM_ALL benchmark/imdecode.cpp)
  target_include_directories(imdecode SYSTEM PRIVATE ${OPENCV_INCLUDE_DIR})
  target_link_libraries(imdecode PRIVATE ${OPENCV_IMGCODECS} ${OPENCV_CORE} Threads::Threads)
endif()
