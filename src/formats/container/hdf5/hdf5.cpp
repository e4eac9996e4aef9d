// libhdf5 takes one lock for all that it does, and can crash on damage. So helpers read the chunks.
#include "formats/container/hdf5/hdf5.hpp"

#include <fmt/format.h>

#include <csignal>

#include "core/base/parallel.hpp"
#include "core/base/text.hpp"
#include "core/io/held_copy.hpp"
#include "formats/container/faults.hpp"
#include "formats/container/hdf5/protocol.hpp"
#include "formats/container/hdf5/superblock.hpp"
#include "formats/container/opening.hpp"
#include "formats/container/ranges.hpp"

namespace dsverify::hdf5 {
namespace {

using sample::Sample;

constexpr const char* kHelper = "hdf5";
// A file has a helper for each of these, up to one for each thread.
constexpr uint64_t kBytesInPart = 8 * kMiB;

// libhdf5 opens a file by its name, so one that has none here is copied.
class NamedFile {
 public:
  explicit NamedFile(const io::Source& file) : path_(file.local_path().value_or("")) {
    if (!path_.empty()) return;
    const std::string& folder = file.context().tmp_dir;
    copy_ = io::open_scratch_file(folder, &path_);
    for (uint64_t offset = 0; offset < file.size(); offset += kMiB) {
      if (copy_.write_at(offset, file.read(offset, kMiB).bytes())) continue;
      const int error = errno;
      ::unlink(path_.c_str());
      throw io::Error(io::Error::Access::kSpill, folder, error);
    }
  }
  NamedFile(const NamedFile&) = delete;
  NamedFile& operator=(const NamedFile&) = delete;
  ~NamedFile() {
    if (copy_) ::unlink(path_.c_str());
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
  io::Descriptor copy_;
};

class Conversation {
 public:
  Conversation(const io::Source& file, const container::Loading& loading, container::Faults& faults)
      : monitor_(file.context().monitor),
        loading_(loading),
        faults_(faults),
        helper_(loading.helpers.take(kHelper)) {}

  void read_part(const std::string& path, size_t part, size_t parts) {
    if (!helper_) return lack_helper("dsverify-hdf5 is not installed");
    helper_->send(fmt::format("{1}{0}{2}{0}{3}{0}", '\0', path, part, parts));
    for (std::array<std::string, 4> fields;
         std::ranges::all_of(fields, [&](std::string& each) { return receive(each); });) {
      const auto& [kind, name, position, text] = fields;
      if (Answer{kind[0]} == Answer::kDone) return loading_.helpers.give_back(kHelper, std::move(helper_));
      take(Answer{kind[0]}, name, parse_number<uint64_t>(position).value_or(0), text);
    }
    explain(helper_->finish());
  }

 private:
  // False if the helper has ended.
  bool receive(std::string& field) {
    using namespace std::chrono_literals;
    size_t end = 0;
    while ((end = received_.find('\0')) == Bytes::npos) {
      while (!helper_->has_output(100ms) && !monitor_.cancel) continue;
      if (monitor_.cancel) throw Cancelled();
      std::array<char, 4 * kKiB> buffer{};
      const size_t size = helper_->receive(buffer);
      if (size == 0) return false;
      received_.append(buffer.data(), size);
    }
    field = received_.substr(0, end);
    received_.erase(0, end + 1);
    return true;
  }

  void take(Answer answer, const std::string& name, uint64_t position, const std::string& text) {
    latest_ = {name, position};
    if (answer == Answer::kFault) add_fault(text);
    if (answer == Answer::kClosed) faults_.add({.cause = Cause::kCannotRead, .detail = text});
    if (answer != Answer::kArray && answer != Answer::kUnread) return;
    std::vector<uint64_t> sides;
    for (const Bytes side : fields_of(text, " ")) sides.push_back(parse_number<uint64_t>(side).value_or(0));
    Sample sample = answer == Answer::kArray ? Sample::of_shape("HDF5", sample::shape_of_sides(sides))
                                             : Sample{.state = Sample::State::kUnsupported,
                                                      .format = "HDF5",
                                                      .remark = {Reason::kUnreadFilter, text}};
    loading_.on_sample(name, sample);
  }

  // The position stands in for an offset, so that the first fault is kept.
  void add_fault(const std::string& text) {
    faults_.add(Cause::kContainerBroken, latest_.second,
                Remark::of(Reason::kBadObject, {"/" + latest_.first, text}));
  }

  void explain(const io::Process::Ending& ending) {
    const int signal = ending.status - 128;
    if (signal == SIGPROF) return add_fault("libhdf5 does not get past it");
    if (signal == SIGSEGV || signal == SIGBUS || signal == SIGABRT || signal == SIGFPE || signal == SIGILL)
      return add_fault("libhdf5 crashes on it");
    faults_.add({.cause = Cause::kCannotRead,
                 .detail = fmt::format("dsverify-hdf5 has ended with status {} {}", ending.status,
                                       ending.complaint)});
  }

  void lack_helper(std::string why) const {
    Sample sample{.state = Sample::State::kNoDecoder, .format = "HDF5", .remark = {.detail = std::move(why)}};
    loading_.on_sample("", sample);
  }

  const Monitor& monitor_;
  const container::Loading& loading_;
  container::Faults& faults_;
  std::unique_ptr<io::Process> helper_;
  std::string received_;
  std::pair<std::string, uint64_t> latest_;  // the name of an object, and its position
};

Notes load_arrays(const io::Source& file, const container::Loading& loading) {
  if (Notes notes = survey_superblock(file).notes; !notes.causes().empty()) return notes;
  const NamedFile named(file);
  const size_t parts = std::min<uint64_t>(divide_up(file.size(), kBytesInPart), parallel::usual_threads());
  container::Faults faults;
  parallel::for_each_index(
      parts, [&](size_t part) { Conversation(file, loading, faults).read_part(named.path(), part, parts); });
  Notes notes = faults.notes(file);
  if (notes.has(Cause::kContainerBroken)) notes.note(Cause::kContainerBroken).offset.reset();
  return notes;
}

}  // namespace

constexpr container::Format kFormat{
    .name = "hdf5",
    .identity = container::Identity::kBytes,
    .holds = container::Holds::kNoRecords,
    .promises =
        [](Bytes path) {
          return container::name_ends_in(path, {".h5", ".hdf5"});
        },
    .claims =
        [](Bytes start, const io::Source&) {
          return start.starts_with(kSignature) || start.starts_with("MATLAB 7.3 MAT-file");
        },
    .survey = [](const io::Source& file,
                 const std::optional<container::Listed>&) { return survey_superblock(file); },
    .load = load_arrays};

}  // namespace dsverify::hdf5
