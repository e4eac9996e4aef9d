// A store is a folder that holds one array: a header, and pieces that mean nothing without it.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>

#include "formats/container/format.hpp"

namespace dsverify::container {

// Thread-safe.
class Store {
 public:
  virtual ~Store() = default;

  // Keys are paths below its folder.
  virtual bool has_piece(Bytes key) const = 0;
  virtual Notes judge_piece(const io::Source& piece) const = 0;
  // What only all of its pieces show, once the `pieces` that there are have been judged.
  virtual Notes conclude(uint64_t pieces) const = 0;
};

// Those of a dataset, or of an archive. It is thread-safe, but add() may not run beside the other calls.
class Stores {
 public:
  struct Entry {
    std::string header;
    const Format* format = nullptr;
    std::unique_ptr<Store> store{};
    mutable std::atomic<uint64_t> pieces = 0;  // for the caller to count
  };

  static bool is_header(Bytes path);
  // It passes over a header that describes no array.
  void add(Bytes path, const io::Source& header);

  bool empty() const { return by_folder_.empty(); }
  // Null unless the path is that of a piece.
  const Entry* find(Bytes path) const;
  // The folder of which the path is named as a piece, if no header above it describes an array. `root` is the
  // name of the folder that paths start from, which may be that folder.
  std::optional<std::string> store_without_header(Bytes root, Bytes path) const;
  // With the path of each header.
  void conclude(const std::function<void(const std::string&, const Notes&)>& on_store) const;

 private:
  // The nearest, with its folder.
  const std::pair<const std::string, Entry>* above(Bytes path) const;

  std::map<std::string, Entry, std::less<>> by_folder_;
  std::unique_ptr<std::mutex> adding_ = std::make_unique<std::mutex>();
};

}  // namespace dsverify::container
