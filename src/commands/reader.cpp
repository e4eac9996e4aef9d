#include "dsverify/reader.hpp"

#include <malloc.h>

#include <filesystem>

#include "commands/frame.hpp"
#include "commands/validation.hpp"
#include "operations/jobs/revocation.hpp"
#include "operations/reading/fork_safe_lock.hpp"
#include "operations/reading/holdings.hpp"

namespace dsverify {

using reading::Facts;
using reading::Holdings;

struct OpenDataset {
  Dataset place;
  std::string manifest;  // the path of the main one, if there is any
  Holdings holdings;
};

namespace {

Manifests manifests_to_read_by(Run& run, const CheckOptions& options) {
  if (options.no_manifest) return {};
  Manifests manifests =
      options.manifest.empty() ? manifests_named_by(run) : find_main_manifest(run, options.manifest);
  if (options.expect_id.empty() || !run.findings.clean()) return manifests;
  const Manifest& main = manifests.front();
  const std::string id =
      main.reader && manifests.size() == 1 ? hash::labelled(main.contents().dataset_id) : "none";
  commands::hold_to_id(run, id, commands::expected_id(options));
  return manifests;
}

OpenDataset open_for_reading(const std::string& dataset, const ReaderOptions& given) {
  CheckOptions options;
  options.manifest = given.manifest;
  options.no_manifest = given.no_manifest;
  options.expect_id = given.expect_id;
  options.monitor = given.monitor;
  commands::validate(options);
  commands::require_local("a reader", dataset);
  if (options.no_manifest && !options.expect_id.empty())
    throw UsageError("a reader needs a manifest to expect an id");

  std::optional<OpenDataset> opened;
  // Files are opened again later, when the working folder may be another.
  const auto locate = [](const std::string& path, io::Context& /*context*/) {
    return Dataset::locate(path.empty() ? path : std::filesystem::absolute(path).native());
  };
  const auto open = [&](Run& run, commands::Draft& /*draft*/) {
    const Manifests manifests = manifests_to_read_by(run, options);
    if (!run.findings.clean()) return;
    const std::string manifest = manifests.empty() ? "" : manifests.front().path;
    consult(run, manifest, [&] {
      if (std::optional<Holdings> holdings = reading::find_holdings(run, manifests, given.database))
        opened.emplace(OpenDataset{run.dataset.unlisted(), manifest, std::move(*holdings)});
    });
  };
  Report report = commands::run_command(dataset, options, open, locate);
  // The manifest of a large folder has been freed, and each worker would otherwise keep that memory.
  if (opened && opened->holdings.index.size() > 100'000) ::malloc_trim(0);
  if (!opened) throw DatasetError(std::move(report));
  return std::move(*opened);
}

bool has_listed_digest(Bytes value, const Facts& facts) {
  hash::WholeDigest digest(facts.digest_kind, value.size());
  digest.update(value);
  return digest.finish() == facts.digest;
}

}  // namespace

class Reader::State {
 public:
  explicit State(OpenDataset opened) : opened_(std::move(opened)) {}

  const Holdings& holdings() const { return opened_.holdings; }

  // For what depends on all the keys.
  const reading::KeyIndex& whole_index() const {
    if (holdings().has_every_key) return holdings().index;
    CheckOptions options;
    options.no_manifest = true;
    throw DatasetError(check(path(), options));
  }

  // Turns a failure of the manifest into a report.
  template <class Use>
  auto by_manifest(const Use& use) const {
    try {
      return use();
    } catch (const manifest::Damaged& damage) {
      throw DatasetError(report_of_manifest(damage.what()));
    } catch (const manifest::Unreadable& error) {
      throw DatasetError(report_of_manifest(error.code().message()));
    }
  }

  std::optional<Facts> facts_of(Bytes key) const {
    const std::optional<std::string> known = by_manifest([&] { return holdings().index.facts_of(key); });
    if (!known) return std::nullopt;
    return from_raw_bytes<Facts>(*known + std::string(raw_bytes(Facts{}).substr(known->size())));
  }

  // The file may have been mended, compacted or committed to since it was opened, so a failure is tried
  // again.
  std::string read(Bytes key, const Facts& facts) {
    constexpr int kMostTries = 1000;
    std::shared_ptr<const reading::Store> store = latest_store();
    for (int tries = 1;; ++tries) {
      const bool is_fresh = !store;
      try {
        return fetch(is_fresh ? *open_store() : *std::exchange(store, nullptr), key, facts);
      } catch (const reading::Overtaken& loss) {
        if (tries == kMostTries) throw DamagedRecord(loss.what());
      } catch (const reading::Lost& loss) {
        if (!is_fresh) continue;
        jobs::revoke_passes(opened_.place);
        throw DamagedRecord(loss.what());
      }
    }
  }

 private:
  // A value that has its digest is right, whatever a writer has done meanwhile.
  static std::string fetch(const reading::Store& store, Bytes key, const Facts& facts) {
    std::string value;
    try {
      value = store.fetch(key, facts);
      if (facts.has_digest && !has_listed_digest(value, facts))
        throw reading::Lost("its bytes are not those that the manifest lists");
    } catch (const reading::Lost&) {
      store.require_current();
      throw;
    }
    if (!facts.has_digest) store.require_current();
    return value;
  }

  std::shared_ptr<const reading::Store> latest_store() const {
    const auto lock = reading::fork_safe_lock();
    return store_;
  }

  std::shared_ptr<const reading::Store> open_store() {
    std::shared_ptr<const reading::Store> store = holdings().open_store();
    const auto lock = reading::fork_safe_lock();
    return store_ = store;
  }

  std::string path() const { return opened_.place.on_disk(opened_.place.single_file); }

  Report report_of_manifest(const std::string& fault) const {
    return commands::run_command(path(), {}, [&](Run& run, commands::Draft& /*draft*/) {
      run.findings.add({Cause::kManifestDamaged, opened_.manifest, fault});
    });
  }

  OpenDataset opened_;
  std::shared_ptr<const reading::Store> store_;
};

Reader::Reader(const std::string& dataset, const ReaderOptions& options)
    : state_(std::make_unique<State>(open_for_reading(dataset, options))) {}
Reader::Reader(Reader&&) noexcept = default;
Reader& Reader::operator=(Reader&&) noexcept = default;
Reader::~Reader() = default;

uint64_t Reader::size() const { return state_->whole_index().size(); }

std::string Reader::key_at(uint64_t position) const {
  if (position >= size()) throw std::out_of_range("there is no key at that position");
  return state_->by_manifest([&] { return state_->whole_index().key_at(position); });
}

bool Reader::contains(std::string_view key) const {
  if (state_->facts_of(key)) return true;
  state_->whole_index();
  return false;
}

std::optional<std::string> Reader::read(std::string_view key) const {
  if (const std::optional<Facts> facts = state_->facts_of(key)) return state_->read(key, *facts);
  if (!state_->holdings().has_every_key) throw DamagedRecord("it is not among the keys that damage has left");
  return std::nullopt;
}

const std::string& Reader::version() const { return state_->holdings().version; }

}  // namespace dsverify
