#include "support/random_images.hpp"

#include "support/encoders.hpp"
#include "support/files.hpp"

#define ZLIB_CONST
#include <tiffio.h>
#include <webp/encode.h>
#include <zlib.h>

#include <array>
#include <cstdio>
#include <vector>

namespace dsverify::test {
namespace {

unsigned below(std::mt19937& random, size_t end) { return static_cast<unsigned>(random() % end); }

// Bands that are flat, grainy or pure noise, so that blocks of every length occur.
std::vector<uint8_t> random_rows(std::mt19937& random, size_t row_size, size_t height) {
  constexpr std::array<unsigned, 5> kGrains = {1, 2, 8, 40, 256};
  std::vector<uint8_t> bytes(row_size * height);
  unsigned grain = 0;
  unsigned level = 0;
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (i % row_size == 0 && (i == 0 || below(random, 12) == 0)) {
      grain = kGrains.at(below(random, kGrains.size()));
      level = below(random, 256);
    }
    bytes[i] = static_cast<uint8_t>(level + (grain == 1 ? 0 : below(random, grain)));
  }
  return bytes;
}

void choose_coding(std::mt19937& random, jpeg_compress_struct& info) {
  constexpr auto kSamplings =
      std::to_array<std::pair<int, int>>({{1, 1}, {1, 1}, {2, 2}, {2, 2}, {2, 1}, {1, 2}, {4, 1}, {3, 2}});
  if (info.input_components == 3 && below(random, 8) == 0) jpeg_set_colorspace(&info, JCS_RGB);
  std::tie(info.comp_info[0].h_samp_factor, info.comp_info[0].v_samp_factor) =
      kSamplings.at(below(random, kSamplings.size()));
  jpeg_set_quality(&info, static_cast<int>(100 - below(random, below(random, 2) == 0 ? 6 : 95)), TRUE);
  info.optimize_coding = static_cast<boolean>(below(random, 2));
  if (below(random, 3) == 0) info.restart_interval = 1 + below(random, below(random, 2) == 0 ? 4 : 200);
  if (below(random, 3) == 0) jpeg_simple_progression(&info);
}

void choose_compression(std::mt19937& random, png_structp png) {
  constexpr std::array kStrategies = {Z_DEFAULT_STRATEGY, Z_FILTERED, Z_HUFFMAN_ONLY, Z_RLE, Z_FIXED};
  png_set_compression_level(png, static_cast<int>(below(random, 7)));
  png_set_compression_strategy(png, kStrategies.at(below(random, kStrategies.size())));
  png_set_compression_mem_level(png, static_cast<int>(1 + below(random, 9)));
  png_set_compression_window_bits(png, static_cast<int>(9 + below(random, 7)));
  png_set_compression_buffer_size(png, 16 + below(random, 9000));
}

}  // namespace

std::string random_jpeg(std::mt19937& random, unsigned longest_side) {
  constexpr auto kSpaces = std::to_array<std::pair<int, J_COLOR_SPACE>>(
      {{1, JCS_GRAYSCALE}, {3, JCS_RGB}, {3, JCS_RGB}, {3, JCS_RGB}, {4, JCS_CMYK}});
  return written_by_libjpeg([&](jpeg_compress_struct& info) {
    info.image_width = 1 + below(random, longest_side);
    info.image_height = 1 + below(random, longest_side);
    std::tie(info.input_components, info.in_color_space) = kSpaces.at(below(random, kSpaces.size()));
    jpeg_set_defaults(&info);
    choose_coding(random, info);
    jpeg_start_compress(&info, TRUE);
    const size_t row_size = size_t{info.image_width} * static_cast<size_t>(info.input_components);
    std::vector<uint8_t> pixels = random_rows(random, row_size, info.image_height);
    for (size_t y = 0; y < info.image_height; ++y) {
      JSAMPROW row = &pixels[y * row_size];
      jpeg_write_scanlines(&info, &row, 1);
    }
  });
}

std::string random_png(std::mt19937& random, unsigned longest_side) {
  // Each with its depth.
  constexpr auto kTypes = std::to_array<std::pair<int, int>>({{PNG_COLOR_TYPE_GRAY, 1},
                                                              {PNG_COLOR_TYPE_GRAY, 8},
                                                              {PNG_COLOR_TYPE_PALETTE, 4},
                                                              {PNG_COLOR_TYPE_GRAY_ALPHA, 8},
                                                              {PNG_COLOR_TYPE_RGB, 8},
                                                              {PNG_COLOR_TYPE_RGB_ALPHA, 16}});
  return written_by_libpng([&](png_structp png, png_infop info) {
    const auto [type, depth] = kTypes.at(below(random, kTypes.size()));
    const unsigned width = 1 + below(random, longest_side);
    const unsigned height = 1 + below(random, longest_side);
    png_set_IHDR(png, info, width, height, depth, type,
                 below(random, 4) == 0 ? PNG_INTERLACE_ADAM7 : PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    const std::array<png_color, 16> colours{};
    if (type == PNG_COLOR_TYPE_PALETTE) png_set_PLTE(png, info, colours.data(), colours.size());
    choose_compression(random, png);
    png_write_info(png, info);
    const size_t row_size = png_get_rowbytes(png, info);
    std::vector<uint8_t> pixels = random_rows(random, row_size, height);
    std::vector<png_bytep> rows;
    for (size_t y = 0; y < height; ++y) rows.push_back(&pixels[y * row_size]);
    png_write_image(png, rows.data());
    if (below(random, 3) == 0)
      png_write_chunk(png, reinterpret_cast<png_const_bytep>("tEXt"),
                      reinterpret_cast<png_const_bytep>("a\0b"), 3);
  });
}

namespace {

void write_tiff_page(TIFF* tiff, std::mt19937& random, unsigned longest_side) {
  const unsigned width = 1 + below(random, longest_side);
  const unsigned height = 1 + below(random, longest_side);
  const unsigned channels = below(random, 2) == 0 ? 1 : 3;
  const unsigned bits = channels == 1 && below(random, 4) == 0 ? 1 : 8U << below(random, 2);
  const bool tiled = below(random, 3) == 0;
  const std::vector<std::pair<uint32_t, unsigned>> fields = {
      {TIFFTAG_IMAGEWIDTH, width},
      {TIFFTAG_IMAGELENGTH, height},
      {TIFFTAG_SAMPLESPERPIXEL, channels},
      {TIFFTAG_BITSPERSAMPLE, bits},
      {TIFFTAG_PHOTOMETRIC, channels == 1 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB},
      {TIFFTAG_PLANARCONFIG, below(random, 3) == 0 ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG},
      {TIFFTAG_COMPRESSION, below(random, 2) == 0 ? COMPRESSION_LZW : COMPRESSION_ADOBE_DEFLATE},
      {TIFFTAG_PREDICTOR, bits > 1 && below(random, 2) == 0 ? PREDICTOR_HORIZONTAL : PREDICTOR_NONE}};
  for (const auto& [tag, value] : fields) TIFFSetField(tiff, tag, value);
  const unsigned rows = tiled ? 16 * (1 + below(random, 4)) : 1 + below(random, height);
  TIFFSetField(tiff, tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, rows);
  if (tiled) TIFFSetField(tiff, TIFFTAG_TILEWIDTH, 16 * (1 + below(random, 4)));
  const size_t row_size = tiled ? TIFFTileRowSize64(tiff) : TIFFScanlineSize64(tiff);
  const unsigned strips_in_plane = (height + rows - 1) / rows;
  for (uint32_t piece = 0; piece < (tiled ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff)); ++piece) {
    std::vector<uint8_t> bytes =
        random_rows(random, row_size, tiled ? rows : std::min(rows, height - piece % strips_in_plane * rows));
    (tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip)(tiff, piece, bytes.data(), std::ssize(bytes));
  }
  TIFFWriteDirectory(tiff);
}

}  // namespace

std::string random_tiff(std::mt19937& random, unsigned longest_side) {
  constexpr std::array kModes = {"wl", "wb", "w8"};
  const TempDir dir;
  TIFF* tiff = TIFFOpen((dir / "a.tif").c_str(), kModes.at(below(random, kModes.size())));
  for (unsigned pages = below(random, 5) == 0 ? 2 : 1; pages > 0; --pages)
    write_tiff_page(tiff, random, longest_side);
  TIFFClose(tiff);
  return read_file(dir / "a.tif");
}

std::string random_webp(std::mt19937& random, unsigned longest_side) {
  WebPConfig config;
  WebPConfigPreset(&config, WEBP_PRESET_DEFAULT, static_cast<float>(below(random, 101)));
  config.lossless = below(random, 3) == 0 ? 1 : 0;
  config.method = static_cast<int>(below(random, 3));
  config.partitions = static_cast<int>(below(random, 4));
  config.alpha_compression = static_cast<int>(below(random, 2));
  WebPPicture picture;
  WebPPictureInit(&picture);
  picture.use_argb = 1;
  picture.width = static_cast<int>(1 + below(random, longest_side));
  picture.height = static_cast<int>(1 + below(random, longest_side));
  const int row_size = 4 * picture.width;
  const std::vector<uint8_t> rows =
      random_rows(random, static_cast<size_t>(row_size), static_cast<size_t>(picture.height));
  (below(random, 2) == 0 ? WebPPictureImportRGBA : WebPPictureImportRGBX)(&picture, rows.data(), row_size);
  std::string file;
  picture.custom_ptr = &file;
  picture.writer = [](const uint8_t* data, size_t size, const WebPPicture* written) {
    static_cast<std::string*>(written->custom_ptr)->append(reinterpret_cast<const char*>(data), size);
    return 1;
  };
  WebPEncode(&config, &picture);
  WebPPictureFree(&picture);
  return file;
}

}  // namespace dsverify::test
