# What `cmake --install`, CPack and pip install.
get_property(modules GLOBAL PROPERTY DSVERIFY_MODULES)

# A wheel has the command in the environment's bin/, and the modules in the Python package.
if(SKBUILD)
  set(command_dir ${SKBUILD_SCRIPTS_DIR})
  set(module_dir dsverify)
else()
  set(command_dir bin)
  set(module_dir ${DSVERIFY_MODULE_SUBDIR})
endif()
install(TARGETS dsverify DESTINATION ${command_dir})
if(modules)
  install(TARGETS ${modules} DESTINATION ${module_dir})
endif()
if(TARGET dsverify_cuda)
  file(REAL_PATH ${NVJPEG_LIBRARY} nvjpeg)
  cmake_path(GET NVJPEG_LIBRARY FILENAME soname)
  install(FILES ${nvjpeg} DESTINATION ${module_dir} RENAME ${soname})
endif()

# wheel.sh links the libraries in, so their notices have to go along.
if(DSVERIFY_NOTICES)
  if(NOT TARGET dsverify_opencv OR NOT TARGET dsverify_curl OR NOT TARGET dsverify_cuda)
    message(FATAL_ERROR "A wheel that is passed on has to have the modules for images, libcurl and CUDA")
  endif()
  set(all_notices ${CMAKE_CURRENT_BINARY_DIR}/THIRD-PARTY-NOTICES)
  file(WRITE ${all_notices} "dsverify is under the MIT licence. This build also contains the software below, under its own terms.\n"
    "Most notices are of a whole source package. What they put under the GPL alone, such as build scripts and tools, is not contained.\n")
  file(GLOB notices ${DSVERIFY_NOTICES}/*)
  foreach(notice ${notices})
    file(READ ${notice} text)
    file(APPEND ${all_notices} "\n\n${text}")
  endforeach()
  install(FILES ${all_notices} DESTINATION ${SKBUILD_METADATA_DIR}/licenses)
endif()

# tarball.sh asks for this part of a wheel's build.
if(SKBUILD)
  set(manual COMPONENT manual EXCLUDE_FROM_ALL)
endif()
# The man page is made from the command's help on installing, so that the command is all that has to be built.
set(man_page ${CMAKE_CURRENT_BINARY_DIR}/dsverify.1)
install(CODE "
  file(REMOVE \"${man_page}\")
  execute_process(COMMAND \"${CMAKE_CURRENT_SOURCE_DIR}/man-page.sh\" \"$<TARGET_FILE:dsverify>\"
    OUTPUT_FILE \"${man_page}\" COMMAND_ERROR_IS_FATAL ANY)" ${manual})
install(FILES ${man_page} DESTINATION share/man/man1 ${manual})
install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME dsverify ${manual})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/dsverify USE_SOURCE_PERMISSIONS ${manual})
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/dsverify ${manual})
if(SKBUILD)
  return()
endif()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(dsverify-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/dsverify DESTINATION include)
install(TARGETS dsverify_library EXPORT dsverify-targets DESTINATION lib INCLUDES DESTINATION include)
install(EXPORT dsverify-targets NAMESPACE dsverify:: DESTINATION lib/cmake/dsverify)
install(FILES dsverify-config.cmake dependencies.cmake ${CMAKE_CURRENT_BINARY_DIR}/dsverify-config-version.cmake
  DESTINATION lib/cmake/dsverify)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The dsverify project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Verifies image datasets, shards and LMDB databases before training starts")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_STRIP_FILES ON)
include(CPack)
