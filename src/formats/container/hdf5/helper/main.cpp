// dsverify-hdf5 reads every attribute and every chunk of the files that it is asked for: see ../protocol.hpp.
#include <fmt/format.h>
#include <hdf5.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <iostream>
#include <memory>
#include <numeric>
#include <vector>

#include "core/base/bytes.hpp"
#include "formats/container/hdf5/helper/filters.hpp"
#include "formats/container/hdf5/helper/gzip.hpp"
#include "formats/container/hdf5/protocol.hpp"

namespace dsverify::hdf5 {
namespace {

using Sides = std::vector<hsize_t>;

// Small chunks are read several at a time, up to this size.
constexpr uint64_t kUsualBlock = 256 * kKiB;
constexpr uint64_t kUsualBlockOfStrings = 64;
// A chunk of gzip is worth reading by itself from this size.
constexpr uint64_t kSmallestLoneChunk = 4 * kKiB;
constexpr uint64_t kLargestBlock = 4 * kGiB;

struct Failure {
  std::string words;  // libhdf5's own, from the call that failed first
};

template <class Result>
Result must(Result result) {
  if (result >= 0) return result;
  Failure failure;
  H5Ewalk2(
      H5E_DEFAULT, H5E_WALK_UPWARD,
      [](unsigned, const H5E_error2_t* error, void* words) -> herr_t {
        // Some messages go on to addresses and the time of day.
        const Bytes all = error->desc;
        *static_cast<std::string*>(words) = all.substr(0, all.find_first_of(",:"));
        return 1;
      },
      &failure.words);
  throw failure;  // NOLINT(misc-throw-by-value-catch-by-reference)
}

class Handle {
 public:
  explicit Handle(hid_t id) : id_(must(id)) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { H5Idec_ref(id_); }

  operator hid_t() const { return id_; }  // NOLINT(google-explicit-constructor)

 private:
  hid_t id_;
};

void restart_clock() {
  const itimerval limit{.it_interval = {}, .it_value = {.tv_sec = kMostSecondsInStep, .tv_usec = 0}};
  ::setitimer(ITIMER_PROF, &limit, nullptr);
}

double product_of(const Sides& sides) {
  return std::accumulate(sides.begin(), sides.end(), 1.0,
                         [](double product, hsize_t side) { return product * static_cast<double>(side); });
}

// Strings and lists of any length lie in a heap, and are read into memory of libhdf5's own.
bool lies_in_heap(hid_t type) {
  return H5Tis_variable_str(type) > 0 || H5Tdetect_class(type, H5T_VLEN) > 0 ||
         H5Tget_class(type) == H5T_COMPOUND;
}

class FileReader {
 public:
  FileReader(uint64_t part, uint64_t parts) : part_(part), parts_(parts) {}

  void read(const std::string& path) {
    if (::access(path.c_str(), R_OK) != 0)
      return say(Answer::kClosed, std::generic_category().message(errno));
    attempt([&] {
      const Handle access(H5Pcreate(H5P_FILE_ACCESS));
      // Each chunk is read once, so a cache of them would only cost a copy.
      H5Pset_cache(access, 0, 1, 0, 1);
      H5Pset_fclose_degree(access, H5F_CLOSE_STRONG);
      const Handle file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access));
      read_object(file, "");
      must(H5Lvisit(
          file, H5_INDEX_NAME, H5_ITER_NATIVE,
          [](hid_t root, const char* name, const H5L_info_t* link, void* self) -> herr_t {
            // Other links lead to objects that have one of these, or into other files.
            return link->type != H5L_TYPE_HARD || static_cast<FileReader*>(self)->read_object(root, name) ? 0
                                                                                                          : 1;
          },
          this));
    });
  }

  void say(Answer answer, const std::string& text = "") const {
    std::cout << static_cast<char>(answer) << '\0' << name_ << '\0' << position_ << '\0' << text << '\0';
    if (answer == Answer::kBegun || answer == Answer::kDone) std::cout.flush();
  }

 private:
  // False at damage.
  bool attempt(const auto& work) try {
    work();
    return true;
  } catch (const Failure& failure) {
    // Metadata that has passed its checksum, and has a version that is unknown, is from a later libhdf5.
    const bool is_newer = has_checksums_ && failure.words.find("version") != Bytes::npos;
    if (!is_newer)
      say(Answer::kFault, where_.empty()
                              ? failure.words
                              : fmt::format("{}, near [{}]", failure.words, fmt::join(where_, ", ")));
    if (is_newer && part_ == 0) say(Answer::kUnread, "a later version of HDF5");
    return is_newer;
  }

  bool read_object(hid_t root, const char* name) {
    name_ = name;
    ++position_;
    where_.clear();
    say(Answer::kBegun);
    restart_clock();
    return attempt([&] {
      H5F_info2_t file{};
      if (name_.empty()) has_checksums_ = H5Fget_info2(root, &file) >= 0 && file.super.version >= 2;
      const Handle object(H5Oopen(root, name_.empty() ? "/" : name, H5P_DEFAULT));
      if (part_ == 0) read_attributes(object);
      if (H5Iget_type(object) == H5I_DATASET) read_array(object);
    });
  }

  static void read_attributes(hid_t object) {
    std::vector<std::string> names;
    must(H5Aiterate2(
        object, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr,
        [](hid_t, const char* name, const H5A_info_t*, void* all) -> herr_t {
          static_cast<std::vector<std::string>*>(all)->emplace_back(name);
          return 0;
        },
        &names));
    for (const std::string& name : names) {
      const Handle attribute(H5Aopen(object, name.c_str(), H5P_DEFAULT));
      const Handle type(H5Aget_type(attribute));
      const Handle space(H5Aget_space(attribute));
      if (!lies_in_heap(type) || H5Sget_simple_extent_npoints(space) == 0) continue;
      const auto values = room_for(static_cast<double>(must(H5Sget_simple_extent_npoints(space))), type);
      must(H5Aread(attribute, type, values.get()));
      H5Dvlen_reclaim(type, space, H5P_DEFAULT, values.get());
    }
  }

  // It is not cleared, so that a size which is damaged costs no memory.
  static std::unique_ptr<char[]> room_for(double elements, hid_t type) {
    const double size = elements * static_cast<double>(H5Tget_size(type));
    if (size > kLargestBlock) throw Failure{"it has an impossible size"};
    return std::make_unique_for_overwrite<char[]>(static_cast<size_t>(size));
  }

  // What keeps its data from being read here. Empty if nothing does.
  static std::string obstacle_in(hid_t settings) {
    if (H5Pget_layout(settings) == H5D_VIRTUAL || H5Pget_external_count(settings) > 0)
      return "data in other files";
    for (unsigned i = 0; static_cast<int>(i) < must(H5Pget_nfilters(settings)); ++i) {
      const H5Z_filter_t filter =
          must(H5Pget_filter2(settings, i, nullptr, nullptr, nullptr, 0, nullptr, nullptr));
      if (H5Zfilter_avail(filter) <= 0) return fmt::format("the filter {}", filter);
    }
    return "";
  }

  void read_array(hid_t array) {
    const Handle space(H5Dget_space(array));
    const Handle type(H5Dget_type(array));
    const Handle settings(H5Dget_create_plist(array));
    Sides shape(static_cast<size_t>(must(H5Sget_simple_extent_ndims(space))));
    must(H5Sget_simple_extent_dims(space, shape.data(), nullptr));
    if (const std::string obstacle = obstacle_in(settings); !obstacle.empty())
      return part_ == 0 ? say(Answer::kUnread, obstacle) : void();
    if (H5Sget_simple_extent_npoints(space) == 0) return;

    Sides block(shape.size(), 1);
    const bool is_chunked = H5Pget_layout(settings) == H5D_CHUNKED;
    if (is_chunked) must(H5Pget_chunk(settings, static_cast<int>(block.size()), block.data()));
    if (std::ranges::count(block, 0U) != 0) throw Failure{"its chunks have no size"};
    const auto has_filter = [&](H5Z_filter_t filter) {
      return H5Pget_filter_by_id2(settings, filter, nullptr, nullptr, nullptr, 0, nullptr, nullptr) >= 0;
    };
    const bool has_plain_size = is_chunked && !lies_in_heap(type) && !has_filter(H5Z_FILTER_NBIT) &&
                                !has_filter(H5Z_FILTER_SCALEOFFSET);
    const uint64_t chunk_size =
        has_plain_size ? static_cast<uint64_t>(product_of(block)) * H5Tget_size(type) : 0;
    expect_chunks_of(chunk_size);
    gzip_size_ = chunk_size >= kSmallestLoneChunk && has_only_gzip(settings) ? chunk_size : 0;
    if (is_chunked || (lies_in_heap(type) && H5Dget_storage_size(array) != 0)) {
      read_blocks(array, type, shape, block, is_chunked);
    } else if (is_ours()) {
      // Such data has no rule but to lie in the file, whose bytes dsverify reads anyway.
      Sides last = shape;
      for (hsize_t& side : last) --side;
      read_block(array, type, last, block, room_for(1, type).get());
    }
    if (part_ == 0) say(Answer::kArray, fmt::format("{}", fmt::join(shape, " ")));
  }

  void read_blocks(hid_t array, hid_t type, const Sides& shape, Sides block, bool is_chunked) {
    Sides grid(shape.size());
    for (size_t i = 0; i < grid.size(); ++i) grid[i] = divide_up(shape[i], block[i]);
    const Handle space(H5Dget_space(array));
    hsize_t stored = 0;
    if (is_chunked) must(H5Dget_num_chunks(array, space, &stored));
    // To find a chunk by its number, libhdf5 goes through all before it. That pays if few have been written.
    const auto chunks = static_cast<double>(stored);
    const bool is_sparse = is_chunked && chunks * (2 + chunks / 1000) < product_of(grid);
    const uint64_t usual = lies_in_heap(type) && H5Tget_class(type) != H5T_COMPOUND
                               ? kUsualBlockOfStrings
                               : kUsualBlock / H5Tget_size(type);
    for (size_t i = grid.size(); i-- != 0 && !is_sparse && gzip_size_ == 0;) {
      const auto times = std::clamp<hsize_t>(
          static_cast<hsize_t>(static_cast<double>(usual) / product_of(block)), 1, grid[i]);
      block[i] *= times;
      grid[i] = divide_up(grid[i], times);
    }

    const auto values = room_for(product_of(block), type);
    Sides start(shape.size());
    for (hsize_t number = 0; static_cast<double>(number) < (is_sparse ? chunks : product_of(grid));
         ++number) {
      if (!is_ours()) continue;
      if (is_sparse) must(H5Dget_chunk_info(array, space, number, start.data(), nullptr, nullptr, nullptr));
      for (hsize_t i = start.size(), rest = number; i-- != 0 && !is_sparse; rest /= grid[i])
        start[i] = rest % grid[i] * block[i];
      Sides sides = block;
      for (size_t i = 0; i < sides.size(); ++i)
        sides[i] = std::min(block[i], shape[i] - std::min(start[i], shape[i]));
      read_block(array, type, start, sides, values.get());
    }
  }

  bool is_ours() { return ++position_ % parts_ == part_; }

  void read_block(hid_t array, hid_t type, const Sides& start, const Sides& sides, char* values) {
    restart_clock();
    if (gzip_size_ != 0 && is_sound_gzip(array, start.data(), gzip_size_)) return;
    where_ = start;
    const Handle in_file(H5Dget_space(array));
    const Handle in_memory(H5Screate_simple(static_cast<int>(sides.size()), sides.data(), nullptr));
    if (!sides.empty())
      must(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start.data(), nullptr, sides.data(), nullptr));
    must(H5Dread(array, type, in_memory, in_file, H5P_DEFAULT, values));
    if (lies_in_heap(type)) H5Dvlen_reclaim(type, in_memory, H5P_DEFAULT, values);
    where_.clear();
  }

  uint64_t part_;
  uint64_t parts_;
  bool has_checksums_ = false;
  std::string name_;
  uint64_t gzip_size_ = 0;  // of the array's chunks, if each is read by itself
  uint64_t position_ = 0;   // counts objects and blocks
  Sides where_;             // the start of the block that is being read
};

void serve() {
  // A crash is an answer, and should leave no core behind.
  const rlimit none{};
  ::setrlimit(RLIMIT_CORE, &none);
  ::prctl(PR_SET_DUMPABLE, 0);
  std::signal(SIGPROF, SIG_DFL);
  // A writer is never to wait for a check.
  ::setenv("HDF5_USE_FILE_LOCKING", "FALSE", 1);
  H5dont_atexit();
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  H5PLset_loading_state(0);
  register_filters();
  for (std::string path, part, parts; std::getline(std::cin, path, '\0') &&
                                      std::getline(std::cin, part, '\0') &&
                                      std::getline(std::cin, parts, '\0');) {
    FileReader reader(std::stoull(part), std::stoull(parts));
    restart_clock();
    reader.read(path);
    reader.say(Answer::kDone);
  }
}

}  // namespace
}  // namespace dsverify::hdf5

int main() try { dsverify::hdf5::serve(); } catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
