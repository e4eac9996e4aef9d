// Sorts more entries than memory holds. It is what lets a container be read in storage order and
// reported in key order.
#pragma once

#include <algorithm>
#include <tuple>

#include "core/io/byte_sorter.hpp"

namespace dsverify::io {

// How a field is written so that its bytes sort as it does. A struct sorts as its bytes in memory.
template <class T>
struct SortField {
  using Given = const T&;
  static Bytes write(const T& value) { return raw_bytes(value); }
  static T read(Bytes& rest) { return from_raw_bytes<T>(std::exchange(rest, rest.substr(sizeof(T)))); }
};

template <std::unsigned_integral T>
struct SortField<T> {
  using Given = T;
  static std::array<char, sizeof(T)> write(T value) { return encode(value, std::endian::big); }
  static T read(Bytes& rest) {
    return load<T>(std::exchange(rest, rest.substr(sizeof(T))), 0, std::endian::big);
  }
};

template <>
struct SortField<Bytes> {
  using Given = Bytes;
  static Bytes write(Bytes value) { return value; }
  static Bytes read(Bytes& rest) { return std::exchange(rest, {}); }
};

// It ends in two NULs, and each NUL of its own is followed by a one.
template <>
struct SortField<std::string> {
  using Given = Bytes;
  static std::string write(Bytes value);
  static std::string read(Bytes& rest);
};

// Entries are ordered field by field, so the result never depends on who added them when.
// A Bytes field is not copied on its way out. Only two may be: one anywhere, and the last field.
template <class... Fields>
class Sorter {
  static constexpr std::array kIsBytes = {std::is_same_v<Fields, Bytes>...};
  // The first Bytes field ends the key, which gives it its length.
  static constexpr size_t kKeyFields = std::min<size_t>(
      static_cast<size_t>(std::find(kIsBytes.begin(), kIsBytes.end(), true) - kIsBytes.begin()) + 1,
      kIsBytes.size());
  static_assert(std::count(kIsBytes.begin(), kIsBytes.end() - 1, true) <= 1);

 public:
  using Entry = std::tuple<Fields...>;
  using Part = ByteSorter::Part;

  // Entries gathered by one thread.
  class Batch {
   public:
    void add(typename SortField<Fields>::Given... fields) {
      add_written(SortField<Fields>::write(fields)...);
    }
    // Makes room for so many more entries, whose fields have `bytes` in all.
    void reserve(size_t entries, size_t bytes) { entries_.reserve(entries, bytes); }

   private:
    friend class Sorter;
    void add_written(const auto&... written) {
      const std::array parts = {Bytes(written.data(), written.size())...};
      entries_.add(std::span(parts).first(kKeyFields), std::span(parts).subspan(kKeyFields));
    }

    ByteSorter::Batch entries_;
  };

  // Reads the entries in order. Must not outlive its sorter.
  class Cursor {
   public:
    explicit Cursor(const Sorter& sorter, const Part& part = {}) : cursor_(sorter.entries_.cursor(part)) {
      read();
    }

    bool done() const { return cursor_.done(); }
    // Its Bytes are valid until next().
    const Entry& entry() const { return entry_; }
    void next() {
      cursor_.next();
      read();
    }

   private:
    void read() {
      if (!done()) read(std::index_sequence_for<Fields...>());
    }
    template <size_t... kIndex>
    void read(std::index_sequence<kIndex...>) {
      Bytes key = cursor_.key();
      Bytes payload = cursor_.payload();
      ((std::get<kIndex>(entry_) = SortField<Fields>::read(kIndex < kKeyFields ? key : payload)), ...);
    }

    ByteSorter::Cursor cursor_;
    Entry entry_;
  };

  // Holds `budget` bytes, and as many for each set that is being written to a nameless file in `tmp_dir`.
  explicit Sorter(std::string tmp_dir, size_t budget = ByteSorter::kDefaultBudget)
      : entries_(std::move(tmp_dir), budget) {}

  // These three are thread-safe, and throw Error.
  void add(Batch batch) { entries_.add(std::move(batch.entries_)); }
  void add_one(typename SortField<Fields>::Given... fields) {
    Batch batch;
    batch.add(fields...);
    add(std::move(batch));
  }
  // For one long loop: takes the batch once it is large enough, and leaves an empty one.
  void add_if_full(Batch& batch) {
    if (batch.entries_.size_bytes() >= 256 * kKiB) add(std::exchange(batch, {}));
  }

  // For when all has been added. May be called again for another pass.
  Cursor cursor() const { return Cursor(*this); }
  // For threads to read side by side. Entries that agree up to their first Bytes field lie in one part.
  std::vector<Part> parts() const { return entries_.parts(); }
  bool empty() const { return entries_.empty(); }

 private:
  ByteSorter entries_;
};

}  // namespace dsverify::io
