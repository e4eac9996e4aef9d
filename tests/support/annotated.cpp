#include "support/annotated.hpp"

#include "support/encoders.hpp"

namespace dsverify::test {

std::string mask_png(uint32_t width, uint32_t height, uint8_t value, const PngOptions& options) {
  return written_by_libpng([&](png_structp png, png_infop info) {
    png_set_IHDR(png, info, width, height, options.bits,
                 options.palette ? PNG_COLOR_TYPE_PALETTE : PNG_COLOR_TYPE_GRAY,
                 options.interlaced ? PNG_INTERLACE_ADAM7 : PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    const std::vector<png_color> colours(size_t{1} << options.bits, {9, 99, 199});
    if (options.palette) png_set_PLTE(png, info, colours.data(), static_cast<int>(colours.size()));
    std::string name = "Comment";
    std::string comment = options.text;
    const png_text text{
        PNG_TEXT_COMPRESSION_zTXt, name.data(), comment.data(), comment.size(), 0, nullptr, nullptr};
    if (!comment.empty()) png_set_text(png, info, &text, 1);
    png_write_info(png, info);
    png_set_packing(png);
    std::vector<png_byte> blank(size_t{2} * width);
    std::vector<png_byte> last = blank;
    last[width - 1] = value;
    std::vector<png_bytep> rows(height, blank.data());
    rows.back() = last.data();
    png_write_image(png, rows.data());
  });
}

std::string as_utf16(const std::string& ascii) {
  std::string text = "\xFF\xFE";
  for (const char character : ascii) text += {character, '\0'};
  return text;
}

std::string with_orientation(const std::string& jpeg, uint8_t orientation) {
  using namespace std::string_literals;
  return jpeg.substr(0, 2) + "\xFF\xE1\0\x22"s + "Exif\0\0MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0"s +
         static_cast<char>(orientation) + std::string(6, '\0') + jpeg.substr(2);
}

void Annotated::add_images(const std::string& before, size_t count, const std::string& after) {
  for (size_t i = 0; i < count; ++i)
    add((before + std::to_string(i)).append(after), jpeg(seed_++, {3, 24, 32}));
}

void Annotated::add_masks(const std::string& before, size_t count, const std::string& after) const {
  for (size_t i = 0; i < count; ++i) add((before + std::to_string(i)).append(after), mask_png(32, 24));
}

nlohmann::json Annotated::coco(const std::string& folder) {
  nlohmann::json file = {{"categories", {{{"id", 3}, {"name", "ant"}}, {{"id", 90}, {"name", "bee"}}}}};
  for (int i = 0; i < 10; ++i) {
    file["images"].push_back(
        {{"id", i}, {"file_name", folder + std::to_string(i) + ".jpg"}, {"width", 32}, {"height", 24}});
    file["annotations"].push_back({{"id", 100 + i},
                                   {"image_id", i},
                                   {"category_id", i % 2 == 0 ? 3 : 90},
                                   {"bbox", {2, 3, 10.5, 8}},
                                   {"area", 84},
                                   {"iscrowd", 0}});
  }
  return file;
}

Outcome Annotated::decode(CheckOptions options) const {
  options.decode = true;
  Outcome whole = check_bare(root, options);
  if (options.no_leaks) return whole;
  Strings reports;
  for (uint64_t i = 0; i < 3; ++i) {
    options.shard = {i, 3};
    write_file(reports.emplace_back(dir / ("shard" + std::to_string(i))),
               to_json(check_bare(root, options).report));
  }
  const Report merged = merge(reports);
  const auto errors_in = [](const Report& report) {
    Strings errors;
    for (const Finding& finding : report.findings) {
      if (finding.severity < Severity::kWarning)
        errors.push_back(std::string(code(finding.cause)) + " " + finding.path + " " +
                         std::to_string(finding.count.value_or(1)));
    }
    return errors;
  };
  EXPECT_EQ(errors_in(merged), errors_in(whole.report));
  EXPECT_EQ(merged.coverage.annotations, whole.report.coverage.annotations);
  return whole;
}

}  // namespace dsverify::test
