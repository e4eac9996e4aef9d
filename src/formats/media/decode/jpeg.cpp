// libjpeg returns an image for a cut or corrupt file, and only warns. So its warnings are the verdict.
#include <algorithm>
#include <csetjmp>
#include <cstdio>
#include <new>
#include <numeric>
#include <span>

// In this order.
#include <jpeglib.h>
//
#include <jerror.h>

#include "formats/media/decode/decoders.hpp"
#include "formats/media/decode/fast/jpeg_dc.hpp"

namespace dsverify::decode {
namespace {

// Each scan is a pass over the whole image. Encoders write about ten.
constexpr int kMaxScans = 1000;
// How far the entropy decoder reads ahead of what it uses.
constexpr size_t kReadAhead = 16;
// The smallest size at which libjpeg decodes has one pixel for each block.
constexpr unsigned kBlockSide = 8;

fast::HuffmanTable table_of(const JHUFF_TBL* table) {
  if (table == nullptr) return {};
  const auto counts = std::span(table->bits).subspan(1);
  return {{reinterpret_cast<const char*>(counts.data()), counts.size()},
          {reinterpret_cast<const char*>(table->huffval),
           std::accumulate(counts.begin(), counts.end(), size_t{0})}};
}

// libjpeg reports by longjmp, so whatever has a destructor is a member.
class JpegDecoder {
 public:
  explicit JpegDecoder(const Request& request)
      : request_(request), content_(request.content), keep_pixels_(request.wanted.pixels) {
    info_.err = jpeg_std_error(&errors_);
    info_.client_data = this;
    errors_.error_exit = [](j_common_ptr info) { of(info).on_error(); };
    errors_.emit_message = [](j_common_ptr info, int level) {
      if (level < 0) of(info).on_warning();
    };
    progress_.progress_monitor = [](j_common_ptr info) { of(info).limit_scans(); };
  }
  JpegDecoder(const JpegDecoder&) = delete;
  JpegDecoder& operator=(const JpegDecoder&) = delete;
  ~JpegDecoder() { jpeg_destroy_decompress(&info_); }

  Image run() {
    if (setjmp(escape_) == 0) decode();
    if (errors_.msg_code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
    return std::move(image_);
  }

 private:
  static JpegDecoder& of(j_common_ptr info) { return *static_cast<JpegDecoder*>(info->client_data); }

  void decode() {
    jpeg_create_decompress(&info_);
    info_.progress = &progress_;
    jpeg_mem_src(&info_, reinterpret_cast<const unsigned char*>(content_.data()), content_.size());
    jpeg_read_header(&info_, TRUE);
    in_header_ = false;
    if (!declare_shape(image_,
                       {static_cast<uint64_t>(info_.num_components), info_.image_height, info_.image_width}))
      return;
    if (has_fractional_sampling())
      return image_.fail("its channels are sampled at ratios that libjpeg cannot undo");
    if (info_.jpeg_color_space == JCS_UNKNOWN) return image_.fail("it has 2 channels, or over 4");
    if (info_.num_components == 4) image_.remark = "it is CMYK, which many loaders refuse or misread";
    // Damage shows in the entropy coding, all of which is decoded at any size.
    const LumaPlan plan = request_.wanted.luma != nullptr ? request_.wanted.luma(image_.shape) : LumaPlan{};
    reduction_ = keep_pixels_ ? 1 : static_cast<unsigned>(plan.reduction_for(image_.shape));
    image_.judged_fast = request_.may_judge_a_copy() && reduction_ == kBlockSide && passes_fast_judge();
    if (!image_.judged_fast) decode_rows();
    if (request_.wanted.luma != nullptr && image_.state == Image::State::kLoaded) make_luma();
  }

  void decode_rows() {
    const bool keeps_rows = keep_pixels_ || request_.wanted.luma != nullptr;
    // Several scans need every coefficient in memory.
    request_.reserve(image_.shape.elements() * (jpeg_has_multiple_scans(&info_) != 0 ? sizeof(JCOEF) : 0) +
                     (keeps_rows ? image_.shape.elements() / reduction_ / reduction_ : 0));
    if (!keep_pixels_) {
      info_.scale_denom = reduction_;
      info_.do_fancy_upsampling = FALSE;
      info_.do_block_smoothing = FALSE;
      if (info_.jpeg_color_space == JCS_YCbCr) info_.out_color_space = JCS_GRAYSCALE;
    }
    jpeg_start_decompress(&info_);
    const size_t row_size = size_t{info_.output_width} * static_cast<size_t>(info_.output_components);
    std::string& rows = keep_pixels_ ? image_.pixels : rows_;
    rows.resize(row_size * (keeps_rows ? info_.output_height : 1));
    while (info_.output_scanline < info_.output_height) {
      auto* row = reinterpret_cast<JSAMPROW>(&rows[keeps_rows ? row_size * info_.output_scanline : 0]);
      jpeg_read_scanlines(&info_, &row, 1);
    }
    jpeg_finish_decompress(&info_);
  }

  void make_luma() {
    Shape shape = image_.shape;
    shape.channels = image_.judged_fast ? 1 : static_cast<uint64_t>(info_.output_components);
    // Photoshop, which writes nearly all CMYK, inverts it.
    const Pixels::Layout layout =
        shape.channels == 4 ? Pixels::Layout::kInvertedCmyk : Pixels::Layout::kInterleaved;
    image_.luma = Luma::of({keep_pixels_ ? image_.pixels : rows_, shape, layout, reduction_},
                           request_.wanted.luma(image_.shape));
  }

  bool starts_with_whole_luma() const {
    return (info_.jpeg_color_space == JCS_YCbCr || info_.jpeg_color_space == JCS_GRAYSCALE) &&
           info_.comp_info[0].h_samp_factor == info_.max_h_samp_factor &&
           info_.comp_info[0].v_samp_factor == info_.max_v_samp_factor;
  }

  // For when libjpeg has just read the header of the first scan.
  bool passes_fast_judge() {
    const bool wants_luma = request_.wanted.luma != nullptr;
    if (info_.arith_code != 0 || info_.data_precision != 8 || (wants_luma && !starts_with_whole_luma()))
      return false;
    fast::JpegHeader header{info_.image_width, info_.image_height, info_.progressive_mode != 0,
                            info_.restart_interval};
    for (const jpeg_component_info& each : std::span(info_.comp_info, image_.shape.channels)) {
      if (each.quant_tbl_no >= NUM_QUANT_TBLS || info_.quant_tbl_ptrs[each.quant_tbl_no] == nullptr)
        return false;
      header.components.push_back({static_cast<unsigned>(each.component_id),
                                   static_cast<unsigned>(each.h_samp_factor),
                                   static_cast<unsigned>(each.v_samp_factor)});
    }
    std::transform(info_.dc_huff_tbl_ptrs, std::end(info_.dc_huff_tbl_ptrs), header.dc_tables.begin(),
                   table_of);
    std::transform(info_.ac_huff_tbl_ptrs, std::end(info_.ac_huff_tbl_ptrs), header.ac_tables.begin(),
                   table_of);
    // Its marker, its length, a count, two bytes for each component, and three for the band.
    const size_t scan_header = 8 + 2 * static_cast<size_t>(info_.comps_in_scan);
    request_.reserve(content_.size() + (header.progressive || wants_luma ? image_.shape.elements() / 8 : 0));
    const auto terms = wants_luma ? std::make_unique<fast::DcTerms>(header) : nullptr;
    if (!fast::has_sound_scans(std::move(header),
                               content_.substr(content_.size() - info_.src->bytes_in_buffer - scan_header),
                               request_.wanted.route, terms.get()))
      return false;
    if (terms) rows_ = terms->pixels(info_.quant_tbl_ptrs[info_.comp_info[0].quant_tbl_no]->quantval[0]);
    return true;
  }

  // libjpeg refuses it only when it makes colour at full size.
  bool has_fractional_sampling() const {
    return std::any_of(info_.comp_info, info_.comp_info + info_.num_components,
                       [&](const jpeg_component_info& channel) {
                         return info_.max_h_samp_factor % channel.h_samp_factor != 0 ||
                                info_.max_v_samp_factor % channel.v_samp_factor != 0;
                       });
  }

  std::string message() {
    std::array<char, JMSG_LENGTH_MAX> text{};
    errors_.format_message(reinterpret_cast<j_common_ptr>(&info_), text.data());
    return text.data();
  }

  [[noreturn]] void on_error() {
    image_.fail(message());
    std::longjmp(escape_, 1);
  }

  void limit_scans() {
    if (info_.input_scan_number <= kMaxScans) return;
    image_.fail("it has more than 1,000 scans, which is the limit");
    std::longjmp(escape_, 1);
  }

  // Some cameras fill a buffer before the end marker. But if the fill reaches far back into what
  // was decoded, it has replaced the picture's end.
  bool skipped_padding() const {
    const auto skipped = static_cast<size_t>(errors_.msg_parm.i[0]);
    const Bytes before = content_.substr(0, content_.size() - info_.src->bytes_in_buffer);
    const size_t fill = before.size() - (before.find_last_not_of(before.back()) + 1);
    return fill >= std::max<size_t>(skipped, 2) && fill <= skipped + kReadAhead;
  }

  void on_warning() {
    switch (errors_.msg_code) {
      case JWRN_JFIF_MAJOR:
      case JWRN_ADOBE_XFORM:
      case JWRN_NOT_SEQUENTIAL: return;
      case JWRN_EXTRANEOUS_DATA:
        if (in_header_) {
          image_.remark = "it has stray bytes between its header segments";
          return;
        }
        if (skipped_padding()) return;
        image_.fail(message());
        break;
      case JWRN_JPEG_EOF:
        image_.fail(content_.ends_with(Bytes("\0\0\0\0", 4)) ? "it ends in zeros, with no end marker"
                                                             : "it is cut short");
        break;
      default: image_.fail(message());
    }
    // What a damaged picture looks like is worth seeing, unless its size is damaged too.
    if (!keep_pixels_ || in_header_ || image_.shape.elements() > 64 * kMiB) std::longjmp(escape_, 1);
  }

  const Request& request_;
  Bytes content_;
  bool keep_pixels_;
  bool in_header_ = true;
  jpeg_decompress_struct info_{};
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{};
  std::jmp_buf escape_{};
  Image image_;
  unsigned reduction_ = 1;
  std::string rows_;  // at that reduction; only the latest, unless the luma is wanted
};

}  // namespace

Image load_jpeg(const Request& request) {
  Image image = JpegDecoder(request).run();
  return image.state == Image::State::kFailed && is_rare_jpeg(request.content)
             ? Image{Image::State::kUnsupported}
             : image;
}

}  // namespace dsverify::decode
