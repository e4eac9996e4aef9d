# The package's native module, once for each interpreter in DSVERIFY_PYTHONS.
#
# nanobind has a stable ABI only from Python 3.12 on, unless users install its backend as a second package.
# But Python imports the module whose name has its own version, and failing that the one for the stable ABI.
# So one wheel can hold those for 3.10, 3.11 and all later versions. nanobind's own CMake functions serve one
# interpreter only, and its nb_combined.cpp is there for builds such as this.
set(DSVERIFY_PYTHONS "" CACHE STRING "The interpreters to build the Python package for")
set(pythons ${DSVERIFY_PYTHONS})
if(SKBUILD AND NOT pythons)
  set(pythons ${Python_EXECUTABLE})
endif()
# Python cannot load a module that needs a sanitizer's runtime.
if(NOT pythons OR DSVERIFY_SANITIZE)
  return()
endif()

function(dsverify_ask python expression answer)
  execute_process(COMMAND ${python} -c "from importlib.util import *; from sysconfig import *; print(${expression})"
    OUTPUT_VARIABLE printed OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${answer} ${printed} PARENT_SCOPE)
endfunction()

# pip installs nanobind for the interpreter that it builds with. Otherwise the first one has to have it.
set(candidates ${Python_EXECUTABLE} ${pythons})
list(GET candidates 0 own_python)
dsverify_ask(${own_python} "find_spec('nanobind').submodule_search_locations[0]" nanobind)
set_source_files_properties(${nanobind}/src/nb_combined.cpp PROPERTIES COMPILE_OPTIONS "-w;-O1;-fno-strict-aliasing")

# In a build folder, python/ is what goes on PYTHONPATH.
set(package ${PROJECT_BINARY_DIR}/python/dsverify)
file(MAKE_DIRECTORY ${package})
file(GLOB python_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/dsverify dsverify/*.py* dsverify/py.typed)
foreach(name ${python_files})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/dsverify/${name} ${package}/${name} SYMBOLIC)
endforeach()

get_property(modules GLOBAL PROPERTY DSVERIFY_MODULES)
foreach(module ${modules})
  get_target_property(name ${module} OUTPUT_NAME)
  get_target_property(suffix ${module} SUFFIX)
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/${name}${suffix} ${package}/${name}${suffix} SYMBOLIC)
endforeach()

# The native modules share one copy of the library. In a wheel each file has its own libstdc++, so no stream or
# locale may pass between them.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
file(GENERATE OUTPUT empty.cpp CONTENT "")
add_library(dsverify_for_python SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
set_target_properties(dsverify_for_python PROPERTIES OUTPUT_NAME dsverify-python LIBRARY_OUTPUT_DIRECTORY ${package}
  LINK_DEPENDS ${exports})
target_link_libraries(dsverify_for_python PRIVATE dsverify_cli)
target_link_options(dsverify_for_python PRIVATE LINKER:--version-script=${exports}
  LINKER:--whole-archive,$<TARGET_FILE:dsverify_cli>,$<TARGET_FILE:dsverify_library>,--no-whole-archive)
add_dependencies(dsverify_for_python dsverify_modules)
if(SKBUILD)
  install(TARGETS dsverify_for_python DESTINATION dsverify)
endif()

foreach(python ${pythons})
  dsverify_ask(${python} "get_python_version()" version)
  dsverify_ask(${python} "get_path('include')" headers)
  dsverify_ask(${python} "get_config_var('EXT_SUFFIX')" suffix)
  set(target dsverify_python${version})
  if(TARGET ${target})
    continue()
  endif()
  add_library(${target} MODULE native.cpp ${nanobind}/src/nb_combined.cpp)
  # A free-threaded Python, whose version ends in "t", has no such ABI.
  if(version VERSION_GREATER_EQUAL 3.12 AND NOT suffix MATCHES "[0-9]t-")
    set(suffix .abi3.so)
    target_compile_definitions(${target} PRIVATE Py_LIMITED_API=0x030C0000)
  endif()
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX ${suffix}
    LIBRARY_OUTPUT_DIRECTORY ${package} CXX_VISIBILITY_PRESET hidden INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)
  target_include_directories(${target} SYSTEM PRIVATE ${headers} ${nanobind}/include ${nanobind}/ext/robin_map/include)
  target_include_directories(${target} PRIVATE $<TARGET_PROPERTY:dsverify_cli,INTERFACE_INCLUDE_DIRECTORIES>)
  target_link_libraries(${target} PRIVATE dsverify_for_python)
  target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL)
  if(SKBUILD)
    install(TARGETS ${target} DESTINATION dsverify)
  endif()
endforeach()
