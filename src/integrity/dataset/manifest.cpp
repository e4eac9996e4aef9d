#include "integrity/dataset/manifest.hpp"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>

#include "core/io/path.hpp"
#include "formats/manifest/sections.hpp"
#include "formats/manifest/signature.hpp"

namespace dsverify {
namespace {

constexpr uint64_t kFirstLook = 4 * kKiB;

bool starts_as_manifest(Bytes start) {
  return manifest::kMagic.starts_with(start.substr(0, manifest::kMagic.size()));
}

// So that a wrong file of any size is refused at once.
void require_plausible_list(Bytes start, uint64_t size) {
  if (start.find('\0') != Bytes::npos)
    throw manifest::Damaged("it is neither a dsverify manifest nor a UTF-8 list of checksums");
  if (size > manifest::kMaxBlockSize) throw manifest::Damaged("a list of checksums is limited to 1 GiB");
}

void read_list(Manifest& manifest, Bytes text) {
  manifest.list = manifest::parse_checksum_list(text);
  manifest.checksum = hash::xxh128(text);
}

std::string start_of(const std::string& path, uint64_t size) {
  try {
    return io::read_start(path, size);
  } catch (const io::Error& error) {
    throw manifest::Unreadable(error.code().value());
  }
}

void read_in_place(Manifest& manifest, const Opening& opening) {
  const std::string start = opening.chosen ? start_of(manifest.path, kFirstLook) : "";
  if (starts_as_manifest(start)) {
    manifest.reader = std::make_unique<manifest::Reader>(manifest.path);
    return;
  }
  require_plausible_list(start, io::Stamp::of(manifest.path).value_or(io::Stamp{}).size);
  read_list(manifest, start_of(manifest.path, manifest::kMaxBlockSize));
}

// It waits for a pipe only if the user named one.
void read_pieces(const std::string& path, const Opening& opening,
                 const std::function<void(Bytes)>& on_piece) {
  if (opening.remote) {
    if (const int error = opening.remote->download(path, on_piece); error != 0)
      throw manifest::Unreadable(error);
    return;
  }
  const io::Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | (opening.chosen ? 0 : O_NONBLOCK)));
  if (!file) throw manifest::Unreadable(errno);
  std::string piece(kMiB, '\0');
  for (ssize_t got = 0; (got = ::read(file.get(), piece.data(), piece.size())) != 0;) {
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) throw manifest::Unreadable(errno);
    on_piece({piece.data(), static_cast<size_t>(got)});
  }
}

// Returns the digest of what it has copied.
hash::Sha256 copy_file(const std::string& path, const Opening& opening, io::HeldCopy& copy) {
  hash::Sha256Stream digest;
  read_pieces(path, opening, [&](Bytes bytes) {
    digest.update(bytes);
    copy.append(bytes);
    if (const std::string start = copy.read(0, kFirstLook); !starts_as_manifest(start))
      require_plausible_list(start, copy.size());
  });
  return digest.finish();
}

std::string read_signature(const Manifest& manifest, const Opening& opening) {
  const std::string path = signature_of(manifest.path);
  if (!opening.remote) return start_of(path, manifest::kLargestSignature);
  std::string signature(manifest::kLargestSignature, '\0');
  try {
    const io::Remote::Reply reply = opening.remote->open(path)->read(0, signature);
    if (reply.error != 0) throw manifest::Unreadable(reply.error);
    return signature.substr(0, reply.got);
  } catch (const io::Refused&) {
    // That is what S3 says of an absent object, to those who may not list the bucket.
    throw manifest::Unreadable(EACCES);
  }
}

void keep_any_signature(Manifest& manifest, const Opening& opening) {
  try {
    manifest.signature = read_signature(manifest, opening);
  } catch (const manifest::Unreadable&) {
    // Most have none.
  }
}

void require_signature(Manifest& manifest, const io::HeldCopy& copy, const Opening& opening,
                       const std::string& tmp_dir) {
  try {
    manifest.signature = read_signature(manifest, opening);
    manifest::Signer signer = manifest::find_signer(copy, manifest.signature, opening.signers, tmp_dir);
    if (signer.objection) manifest.failure = finding_with(Cause::kBadSignature, "", signer.objection);
    manifest.signer = std::move(signer.name);
  } catch (const manifest::Unreadable& error) {
    manifest.failure =
        finding_with(Cause::kBadSignature, "",
                     Remark::of(Reason::kNoSignature, {signature_of(manifest.path), error.code().message()}));
  } catch (const manifest::SshKeygenFailed& error) {
    manifest.failure = {Cause::kSignatureUnchecked, "", error.what()};
  }
}

// A pipe can be read only once, and a pinned file could be changed between two reads.
void read_from_copy(Manifest& manifest, const Opening& opening, const std::string& tmp_dir) {
  io::HeldCopy copy(tmp_dir);
  manifest.digest = hash::labelled(copy_file(manifest.path, opening, copy));
  if (!opening.pin.empty() && manifest.digest != opening.pin) {
    manifest.failure = {
        .cause = Cause::kOtherManifest, .detail = manifest.digest, .examples = {{"", opening.pin}}};
  } else if (!opening.signers.empty()) {
    require_signature(manifest, copy, opening, tmp_dir);
  } else if (opening.to_be_copied) {
    keep_any_signature(manifest, opening);
  }
  if (manifest.failure) return;
  if (!opening.chosen || starts_as_manifest(copy.read(0, kFirstLook))) {
    manifest.reader = std::make_unique<manifest::Reader>(std::move(copy));
  } else {
    read_list(manifest, copy.read(0, copy.size()));
  }
}

std::optional<Finding> failure_in(const std::string& manifest_path, const std::function<void()>& use) {
  try {
    use();
    return std::nullopt;
  } catch (const manifest::Damaged& damage) {
    return Finding{Cause::kManifestDamaged, manifest_path, damage.what()};
  } catch (const manifest::Unreadable& error) {
    const int number = error.code().value();
    const Cause cause = number == ENOENT ? Cause::kNoManifest
                        : number == EIO  ? Cause::kManifestDamaged
                                         : Cause::kCannotRead;
    return Finding{cause, manifest_path, error.code().message()};
  }
}

// The entries of one manifest, by the dataset's names for them, without those that another excludes.
class EntryCursor {
 public:
  EntryCursor(const Manifest& manifest, const Manifest& other, const Domain& part)
      : manifest_(manifest), other_(other), rest_(manifest.entries_in(part)) {
    settle();
  }

  bool done() const { return rest_.empty(); }
  const std::string& path() const { return path_; }
  const hash::Sha256& digest() const { return rest_[0].digest; }
  void next() {
    rest_ = rest_.subspan(1);
    settle();
  }

 private:
  void settle() {
    for (; !done(); rest_ = rest_.subspan(1)) {
      path_ = manifest_.to_dataset(rest_[0].path);
      if (!other_.excludes(path_)) return;
    }
  }

  const Manifest& manifest_;
  const Manifest& other_;
  std::span<const manifest::Entry> rest_;
  std::string path_;
};

}  // namespace

Domain Domain::described_by(Bytes manifest) {
  const bool is_sidecar = manifest.ends_with(kSidecarSuffix);
  return {std::string(is_sidecar ? manifest.substr(0, manifest.size() - kSidecarSuffix.size())
                                 : io::folder_of(manifest)),
          is_sidecar};
}

bool Domain::contains(Bytes dataset_path) const {
  return one_file ? dataset_path == path : io::relative_to(path, dataset_path).has_value();
}

hash::WholeDigest::Kind Manifest::kind_of(const manifest::Entry& entry) const {
  if (list.from_hub) return list.kinds.at(static_cast<size_t>(&entry - list.contents.files.data()));
  return list.md5 ? hash::WholeDigest::Kind::kMd5 : hash::WholeDigest::Kind::kSha256;
}

bool Manifest::ignores(Cause cause) const {
  const std::vector<std::string>& codes = contents().ignored;
  return std::find(codes.begin(), codes.end(), code(cause)) != codes.end();
}

bool Manifest::excludes(Bytes dataset_path) const {
  return !contents().excludes.empty() && !scope.one_file && scope.contains(dataset_path) &&
         io::matches_any(contents().excludes, to_listed(dataset_path));
}

bool Manifest::takes_in(Bytes dataset_path) const {
  const std::string part(dataset_path);
  if (!entries_in({part, true}).empty() || !entries_in({part, false}).empty()) return true;
  const std::string listed = to_listed(part);
  const auto folder = io::first_from(contents().folders, listed, io::kThePath);
  return (folder != contents().folders.end() && folder->text() == listed) ||
         io::matches_any(contents().includes, listed);
}

std::string Manifest::to_listed(Bytes dataset_path) const {
  return io::join(prefix, io::relative_to(scope.path, dataset_path).value_or(""));
}

std::string Manifest::to_dataset(io::Path listed) const {
  if (scope.one_file) return scope.path;
  if (prefix.empty() && scope.path.empty()) return listed.text();
  return io::join(scope.path, io::relative_to(prefix, listed.text()).value_or(""));
}

std::span<const manifest::Entry> Manifest::entries_in(const Domain& part) const {
  const std::vector<manifest::Entry>& files = contents().files;
  const std::string listed = to_listed(part.path);
  if (!part.one_file) return io::all_inside(files, listed, io::kItsPath);
  const auto found = io::first_from(files, listed, io::kItsPath);
  return {found, found != files.end() && found->path.text() == listed ? found + 1 : found};
}

std::span<const io::Path> Manifest::folders() const {
  if (scope.one_file) return {};
  return io::all_inside(contents().folders, prefix, io::kThePath);
}

Manifest open_manifest(const std::string& path, const Opening& opening, const std::string& tmp_dir) {
  Manifest manifest{path};
  std::error_code ignored;
  const bool streamed = opening.remote || (opening.chosen && std::filesystem::is_other(path, ignored));
  const std::optional<Finding> failure = failure_in(path, [&] {
    return streamed || opening.is_pinned() || opening.to_be_copied
               ? read_from_copy(manifest, opening, tmp_dir)
               : read_in_place(manifest, opening);
  });
  if (failure) manifest.failure = failure;
  if (manifest.reader) manifest.checksum = manifest.reader->checksum();
  return manifest;
}

bool is_manifest(const std::string& path) {
  try {
    return io::read_start(path, manifest::kMagic.size()) == manifest::kMagic;
  } catch (const io::Error&) {
    return false;
  }
}

bool consult(Run& run, const std::string& manifest_path, const std::function<void()>& use) {
  const std::optional<Finding> failure = failure_in(manifest_path, use);
  if (failure) run.findings.add(*failure);
  return !failure;
}

bool was_superseded(const Manifest& manifest, const Dataset& dataset) {
  if (!manifest.reader) return false;
  bool superseded = false;
  failure_in(manifest.path, [&] {
    std::string header(manifest::kHeaderSize, '\0');
    if (dataset.remote) {
      header.resize(dataset.remote->open(manifest.path)->read(0, header).got);
    } else {
      header = start_of(manifest.path, header.size());
    }
    superseded = manifest::decode_header(header).directory.checksum != manifest.checksum;
  });
  return superseded;
}

void warn_if_damaged_elsewhere(Run& run, const Manifest& manifest) {
  if (!manifest.reader) return;
  const std::optional<Finding> failure = failure_in(manifest.path, [&] { manifest.reader->read_all(); });
  if (!failure) return;
  for (const Finding& known : run.findings.shown()) {
    if (known.cause == failure->cause && known.path == failure->path) return;
  }
  run.findings.add({Cause::kManifestPartlyDamaged, manifest.path, failure->detail});
}

std::optional<Finding> disagreement(const Manifest& one, const Manifest& other, const Domain& part) {
  Finding finding{.cause = Cause::kManifestsDiffer, .count = 0};
  EntryCursor a(one, other, part);
  EntryCursor b(other, one, part);
  while (!a.done() || !b.done()) {
    const std::string path = b.done() || (!a.done() && a.path() < b.path()) ? a.path() : b.path();
    const bool in_a = !a.done() && a.path() == path;
    const bool in_b = !b.done() && b.path() == path;
    if (in_a && in_b ? a.digest() != b.digest() : !is_by_product(path)) {
      finding.count = finding.count.value_or(0) + 1;
      if (finding.examples.size() < kMaxExamples) finding.examples.push_back({"", path});
    }
    if (in_a) a.next();
    if (in_b) b.next();
  }
  return finding.examples.empty() ? std::nullopt : std::optional(finding);
}

}  // namespace dsverify
