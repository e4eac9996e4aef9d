include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  message(STATUS "nvcc was not found: --gpu will not be available")
  return()
endif()
# nvcc's own list, which is newer than CMake's.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES OFF)
  string(APPEND CMAKE_CUDA_FLAGS " -arch=all-major")
endif()
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)

# In the toolkit, or where tools/install-nvjpeg.sh puts NVIDIA's package.
set(major ${CUDAToolkit_VERSION_MAJOR})
set(package ${PROJECT_SOURCE_DIR}/build-nvjpeg/nvidia)
find_path(NVJPEG_INCLUDE_DIR nvjpeg.h
  HINTS ${CUDAToolkit_INCLUDE_DIRS} ${package}/cu${major}/include ${package}/nvjpeg/include)
find_library(NVJPEG_LIBRARY NAMES libnvjpeg.so.${major}
  HINTS ${CUDAToolkit_LIBRARY_DIR} ${package}/cu${major}/lib ${package}/nvjpeg/lib)
if(NOT NVJPEG_INCLUDE_DIR OR NOT NVJPEG_LIBRARY)
  message(STATUS "nvJPEG was not found (see tools/install-nvjpeg.sh): --gpu will not be available")
  return()
endif()

dsverify_add_module(cuda kernels.cu)
dsverify_add_unit(dsverify_cuda .)
set_target_properties(dsverify_cuda PROPERTIES CUDA_STANDARD 17 CUDA_RUNTIME_LIBRARY None)
# The module looks for nvJPEG beside itself, in the build folder as where it is installed.
cmake_path(GET NVJPEG_LIBRARY FILENAME soname)
file(CREATE_LINK ${NVJPEG_LIBRARY} ${PROJECT_BINARY_DIR}/${soname} SYMBOLIC)
target_include_directories(dsverify_cuda SYSTEM PRIVATE ${NVJPEG_INCLUDE_DIR})
target_link_libraries(dsverify_cuda PRIVATE CUDA::cudart_static ${NVJPEG_LIBRARY} ${CMAKE_DL_LIBS})
