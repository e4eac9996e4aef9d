// A dataset's structure as one value, whether it was declared or inferred. docs/description.md has its text.
#pragma once

#include "dsverify/options.hpp"
#include "formats/media/sample/npy.hpp"
#include "meaning/model/convention.hpp"

namespace dsverify::model {

constexpr Bytes kDescriptionName = "dsverify.yaml";
// The name of a split that is neither for training, nor for validation, nor for a test.
constexpr Bytes kNoSplit = "all";

// Why a relation is taken to hold. It decides what follows where it does not.
enum class Basis { kGuessed, kStated, kDeclared };

// Where the paths in a document start.
struct Root {
  Pattern folder{};
  unsigned strip = 0;  // how many leading folders of each path are dropped first
};

// Something that the samples of a split have.
struct Part {
  enum class Is { kImage, kMask, kFile, kConvention };
  enum class Order { kBytes, kNumeric };

  // A document speaks of many samples. Any other part is an item for each.
  bool is_document() const { return !path.has_id(); }
  bool is_picture() const { return is == Is::kImage || is == Is::kMask; }

  Is is = Is::kFile;
  const Convention* convention = nullptr;
  Pattern path{};
  bool optional = false;  // a sample may lack it
  bool indices = true;    // of a mask: its values are the numbers of classes
  std::optional<Root> root{};
  std::string column{};          // of a table: the one that names the samples
  std::optional<Order> order{};  // of rows
  bool header = false;           // of rows: the first is no sample's

  Basis basis = Basis::kDeclared;
  bool is_unread = false;  // it seems to be a part, but nothing can hold it to its samples
  std::string evidence{};  // for a guess, in words
};

struct Split {
  // "train" for "train/2", since the samples of one split may be laid out in several ways. Empty for "all".
  Bytes purpose() const;
  // The part of a sample's path that is its class. Empty if it has none.
  Bytes class_in(Bytes path) const;

  std::string name;
  std::vector<Pattern> samples{};  // if there are none, they are those that its documents name
  std::vector<Part> parts{};
  bool partial = false;                    // it may lack what an index or a document promises
  std::optional<sample::NpyHeader> raw{};  // its values are bare numbers of this type and shape
  std::string evidence{};
};

struct Description {
  // Whether the path, which may lead out of the dataset, is no part of any sample.
  bool is_other(Bytes path) const;
  // Whether a partial split has the shard, or the database, that has this path.
  bool may_lack(Bytes path) const;
  // Takes in the splits and the `other` of a description whose paths start from that folder.
  void add(Description inner, Bytes folder);

  std::optional<uint64_t> classes{};
  std::vector<std::string> class_names{};
  std::optional<WantedShape> shape{};
  std::vector<Split> splits{};
  std::vector<Pattern> other{};
  // No person has confirmed that it has every relation, so clean still looks for signs of others.
  bool guessed = false;
};

// `name` is the file's, for messages. Throws UsageError, with the line.
Description read_description(Bytes name, Bytes text, Conventions conventions);
// With its evidence as comments. `unread` are files that the description does not explain.
std::string write_description(const Description& description, const std::vector<std::string>& unread);
// Its entry under `parts`.
std::string line_of(const Part& part);
// The line that would say that the path is no part of any sample.
std::string line_for_other(Bytes path);

// As --shape takes it.
std::optional<WantedShape> parse_shape(Bytes text);
std::string text_of(const WantedShape& shape);

// The names of the types of bare numbers, with NumPy's code for each.
constexpr auto kRawTypes = std::to_array<std::pair<Bytes, Bytes>>({{"uint8", "|u1"},
                                                                   {"int8", "|i1"},
                                                                   {"uint16", "<u2"},
                                                                   {"int16", "<i2"},
                                                                   {"int32", "<i4"},
                                                                   {"float16", "<f2"},
                                                                   {"float32", "<f4"},
                                                                   {"float64", "<f8"}});

}  // namespace dsverify::model
