// What the readers of value formats fill in.
#pragma once

#include "formats/media/decode/image.hpp"
#include "formats/media/sample/sample.hpp"

namespace dsverify::sample {

class Builder {
 public:
  explicit Builder(Keep keep) : keep_(keep) {}

  // Returns false, and does nothing, if `content` starts like no image.
  bool add_image(Bytes content);
  // The same, but anything else fails the sample. `named` is the format to try if the bytes have no
  // signature.
  void require_image(Bytes content, std::optional<decode::Format> named = {});
  // Fails the sample unless `data` fills the shape exactly, with finite numbers.
  void add_array(const Shape& shape, Tensor::Form form, Bytes data);
  void require_finite(Bytes floats);
  // The first failure is the one reported.
  void fail(Remark why);
  void fail(std::string why) { fail({Reason::kNone, std::move(why)}); }
  // Names the format around what has been added.
  void wrap_in(Bytes format);
  // Adds what was found in a part of the value.
  void absorb(Sample part);

  // Adds a tensor that has been checked. It needs its data only if keeps_data().
  void add(Tensor tensor, Bytes stored, Bytes format);
  bool keeps_labels() const { return keep_.labels; }
  bool keeps_data() const { return keep_.data != Keep::Data::kNone; }

  Sample sample;

 private:
  decode::Image load_image(decode::Format format, Bytes content) const;
  void add_loaded(decode::Format format, Bytes content, decode::Image image);
  bool keeps_as_jpeg(decode::Format format) const {
    return keep_.data == Keep::Data::kForUpload && format == decode::Format::kJpeg;
  }

  Keep keep_;
};

// Each returns false, and does nothing, unless the value is of its format.
bool read_npy(Bytes value, Builder& builder);
bool read_datum(Bytes value, Builder& builder);
bool read_annotated_datum(Bytes value, Builder& builder);
bool read_tensor_protos(Bytes value, Builder& builder);

}  // namespace dsverify::sample
