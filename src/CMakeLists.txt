add_library(dsverify_library STATIC)
dsverify_add_unit(dsverify_library meaning EXCEPT meaning/copies meaning/gallery)
dsverify_add_unit(dsverify_library formats EXCEPT decode/fast decode/codecs decode/newer decode/opencv hdf5/helper)
dsverify_add_unit(dsverify_library core EXCEPT core/hash core/flate scheduler.cpp)
dsverify_add_unit(dsverify_library integrity EXCEPT remote/curl)
dsverify_add_unit(dsverify_library operations commands meaning/gallery)
# Every byte or pixel goes through these, so a debugging build optimises them too.
foreach(kernels core/hash core/flate formats/media/decode/fast meaning/copies)
  dsverify_add_unit(dsverify_library ${kernels} OPTIONS $<$<CONFIG:Debug>:-O2>)
endforeach()
# ThreadSanitizer cannot see into libtbb, so it is kept out of TBB's headers too. The file tells it what follows what.
target_sources(dsverify_library PRIVATE core/base/scheduler.cpp)
if(DSVERIFY_SANITIZE MATCHES thread)
  set_source_files_properties(core/base/scheduler.cpp PROPERTIES
    COMPILE_OPTIONS -fno-sanitize=thread COMPILE_DEFINITIONS DSVERIFY_THREAD_SANITIZER)
endif()
add_library(dsverify::dsverify ALIAS dsverify_library)
set_target_properties(dsverify_library PROPERTIES OUTPUT_NAME dsverify EXPORT_NAME dsverify)
target_compile_features(dsverify_library PUBLIC cxx_std_20)
target_include_directories(dsverify_library PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE .)
target_link_libraries(dsverify_library PRIVATE
  fmt::fmt $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> OpenSSL::Crypto TBB::tbb Threads::Threads
  PkgConfig::blosc PkgConfig::brotli PkgConfig::expat PkgConfig::isal PkgConfig::lmdb PkgConfig::lz4 PkgConfig::lzma PkgConfig::snappy
  PkgConfig::utf8proc PkgConfig::xxhash PkgConfig::yaml PkgConfig::zstd
  BZip2::BZip2 JPEG::JPEG PNG::PNG ZLIB::ZLIB ${CMAKE_DL_LIBS})
# At configure time, so that the header is there for the linter too.
set(arrow_schema ${CMAKE_CURRENT_SOURCE_DIR}/formats/container/arrow/ipc.fbs)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${arrow_schema})
execute_process(COMMAND ${FLATC} --cpp --no-warnings -o ${CMAKE_CURRENT_BINARY_DIR}/generated/arrow ${arrow_schema} COMMAND_ERROR_IS_FATAL ANY)
target_include_directories(dsverify_library SYSTEM PRIVATE ${MSGPACK_INCLUDE_DIR} ${PROTOZERO_INCLUDE_DIR} ${FLATBUFFERS_INCLUDE_DIR}
  ${RAPIDJSON_INCLUDE_DIR} ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_compile_definitions(dsverify_library PRIVATE DSVERIFY_VERSION="${PROJECT_VERSION}"
  DSVERIFY_PREFIX="$<$<NOT:$<BOOL:${SKBUILD}>>:${CMAKE_INSTALL_PREFIX}>" DSVERIFY_MODULE_SUBDIR="${DSVERIFY_MODULE_SUBDIR}")

# On x86, distributions can build xxHash to pick AVX2 or AVX-512 at run time, under other names.
include(CheckSymbolExists)
set(CMAKE_REQUIRED_LIBRARIES PkgConfig::xxhash)
check_symbol_exists(XXH3_128bits_dispatch xxh_x86dispatch.h DSVERIFY_XXH3_DISPATCH)
if(DSVERIFY_XXH3_DISPATCH)
  target_compile_definitions(dsverify_library PRIVATE DSVERIFY_XXH3_DISPATCH)
endif()

if(OPENCV_INCLUDE_DIR AND OPENCV_CORE AND OPENCV_IMGPROC AND OPENCV_IMGCODECS AND image_libraries_FOUND)
  dsverify_add_module(codecs)
  dsverify_add_unit(dsverify_codecs formats/media/decode/codecs)
  target_link_libraries(dsverify_codecs PRIVATE PkgConfig::image_libraries)
  dsverify_add_module(opencv)
  dsverify_add_unit(dsverify_opencv formats/media/decode/opencv)
  target_include_directories(dsverify_opencv SYSTEM PRIVATE ${OPENCV_INCLUDE_DIR})
  target_link_libraries(dsverify_opencv PRIVATE ${OPENCV_IMGCODECS} ${OPENCV_IMGPROC} ${OPENCV_CORE} PkgConfig::image_libraries
    JPEG::JPEG ZLIB::ZLIB ${CMAKE_DL_LIBS})
else()
  message(WARNING "OpenCV's imgcodecs, libtiff, libwebp or OpenJPEG was not found: only JPEG, PNG and GIF images can be decoded")
endif()

if(newer_image_libraries_FOUND)
  dsverify_add_module(newer)
  dsverify_add_unit(dsverify_newer formats/media/decode/newer)
  target_link_libraries(dsverify_newer PRIVATE PkgConfig::newer_image_libraries)
else()
  message(WARNING "libavif, libheif, libjxl or OpenEXR was not found: images in their formats cannot be decoded")
endif()

if(hdf5_FOUND)
  add_executable(dsverify_hdf5)
  dsverify_add_unit(dsverify_hdf5 formats/container/hdf5/helper)
  set_target_properties(dsverify_hdf5 PROPERTIES OUTPUT_NAME dsverify-hdf5 SUFFIX "")
  target_include_directories(dsverify_hdf5 PRIVATE .)
  target_link_libraries(dsverify_hdf5 PRIVATE dsverify_library PkgConfig::hdf5 PkgConfig::blosc PkgConfig::lz4 PkgConfig::zstd fmt::fmt)
  dsverify_keep_with_modules(dsverify_hdf5)
else()
  message(WARNING "libhdf5 was not found: the chunks of HDF5 files cannot be read")
endif()

if(CURL_FOUND)
  dsverify_add_module(curl)
  dsverify_add_unit(dsverify_curl integrity/remote/curl)
  target_link_libraries(dsverify_curl PRIVATE CURL::libcurl)
else()
  message(WARNING "libcurl 7.75 or later was not found: sources behind HTTP, S3 and the Hugging Face Hub cannot be read")
endif()
