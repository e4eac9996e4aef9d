// Reads a dataset's values by key, and holds each to the manifest as it is read. It maps nothing, so a cut is
// an exception and never SIGBUS.
#pragma once

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "dsverify/report.hpp"

namespace dsverify {

// The keys cannot be known, as when the manifest is absent or damaged.
class DatasetError : public std::runtime_error {
 public:
  explicit DatasetError(Report why)
      : std::runtime_error("the dataset cannot be read"), report(std::move(why)) {}

  Report report;
};

// One value cannot be had as the manifest has it. The message says why.
class DamagedRecord : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct ReaderOptions {
  std::string manifest{};  // empty: the one that check() would use
  bool no_manifest = false;
  std::string expect_id{};
  std::string database{};      // the name of one of LMDB's named databases
  Monitor* monitor = nullptr;  // only while it is opened
};

// An LMDB database, a folder of files or an uncompressed tar archive. It may be used from many threads, and
// after a fork. Each method can throw DatasetError, and std::system_error for what is no fault of the data.
class Reader {
 public:
  // Throws UsageError if the dataset cannot be read by key, and Cancelled.
  explicit Reader(const std::string& dataset, const ReaderOptions& options = {});
  Reader(Reader&&) noexcept;
  Reader& operator=(Reader&&) noexcept;
  ~Reader();

  uint64_t size() const;
  // Keys are in bytewise order. Throws std::out_of_range.
  std::string key_at(uint64_t position) const;
  // Whether the dataset should have it. No value is read.
  bool contains(std::string_view key) const;
  // Null only if the dataset should not have it. Throws DamagedRecord.
  std::optional<std::string> read(std::string_view key) const;

  // Equal for two readers that have the same keys, and under a manifest the same values.
  const std::string& version() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace dsverify
