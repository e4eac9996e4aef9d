#include "recover/clean/journal.hpp"

#include <unistd.h>

#include "dataset/manifest.hpp"
#include "io/folders.hpp"
#include "io/path.hpp"
#include "manifest/wire.hpp"
#include "recover/destination.hpp"

namespace dsverify::recover {
namespace {

void lay_out_journal(auto& wire, auto& journal) {
  wire.text(journal.quarantine);
  wire.list(journal.steps, [&](auto& step) {
    wire.text(step.path);
    wire.number(step.rewritten);
    wire.number(step.entries);
    wire.text(step.code);
    wire.number(step.renumbered);
  });
  wire.list(journal.manifests, [&](auto& path) { wire.text(path); });
}

// Says whether the original is still the file that was judged.
bool stage(Run& run, const PlannedStep& planned) {
  const std::string& path = planned.step.path;
  const io::LocalFile original(run.dataset.on_disk(path), run.runtime.io);
  if (original.stamp() != run.dataset.listing.find(path)->stamp) return false;
  run.runtime.plan(original.size());
  io::AtomicFile out(run.dataset.on_disk(path));
  planned.write(original, out);
  if (original.failure()) throw io::Error(io::Error::Access::kRead, path, EIO);
  out.take_over();
  out.redirect(staged_path(run.dataset, path));
  out.commit();
  return !original.changed();
}

std::optional<Journal> stage_all(Run& run, const std::vector<PlannedStep>& plan,
                                 const Quarantine& quarantine) {
  Journal journal{quarantine.folder(), {}, manifests_affected(run.dataset, plan)};
  for (const PlannedStep& planned : plan) {
    journal.steps.push_back(planned.step);
    if (!planned.write || stage(run, planned)) continue;
    run.findings.add({Cause::kChanged, planned.step.path});
    return std::nullopt;
  }
  quarantine.make_folder("");
  for (const std::string& manifest : journal.manifests) {
    quarantine.keep(manifest, Quarantine::By::kCopy);
    quarantine.keep(signature_of(manifest), Quarantine::By::kCopy);
  }
  manifest::Encoder wire;
  lay_out_journal(wire, journal);
  io::AtomicFile file(run.dataset.journal(Work::kClean));
  file.append(wire.bytes());
  file.commit();
  return journal;
}

}  // namespace

std::string staged_path(const Dataset& dataset, Bytes path) {
  return dataset.on_disk(io::join(
      io::folder_of(path), std::string(io::Partial::kMark) + to_hex(view(hash::xxh128(io::name_of(path))))));
}

std::optional<Journal> Journal::find(const Dataset& dataset) {
  const std::string path = dataset.journal(Work::kClean);
  if (!io::Stamp::of(path)) return std::nullopt;
  const std::string bytes = io::read_start(path, manifest::kMaxBlockSize);
  Journal journal;
  try {
    manifest::Decoder wire(bytes);
    lay_out_journal(wire, journal);
  } catch (const manifest::Damaged&) {
    throw io::Error(io::Error::Access::kRead, path, EBADMSG);
  }
  // It may have come with the dataset from anywhere.
  const auto is_inside = [&](const std::string& file) {
    return io::stays_inside(file) && !lies_behind_link(dataset, file);
  };
  const bool sound = std::all_of(journal.manifests.begin(), journal.manifests.end(), is_inside) &&
                     std::all_of(journal.steps.begin(), journal.steps.end(),
                                 [&](const CleanSummary::Step& step) { return is_inside(step.path); });
  if (!sound) throw io::Error(io::Error::Access::kRead, path, EBADMSG);
  return journal;
}

std::optional<Journal> Journal::begin(Run& run, const std::vector<PlannedStep>& plan,
                                      const Quarantine& quarantine) {
  const auto discard_staged = [&] {
    for (const PlannedStep& planned : plan) {
      if (planned.write) ::unlink(staged_path(run.dataset, planned.step.path).c_str());
    }
  };
  for (const std::string& partial : run.dataset.partials)
    io::remove_if_abandoned(run.dataset.on_disk(partial));
  try {
    std::optional<Journal> journal = stage_all(run, plan, quarantine);
    if (!journal) discard_staged();
    return journal;
  } catch (...) {
    discard_staged();
    throw;
  }
}

void Journal::carry_out(const Dataset& dataset, Quarantine& destination) const {
  std::vector<std::string> written;
  for (const CleanSummary::Step& step : steps) {
    const std::string staged = staged_path(dataset, step.path);
    if (!step.rewritten) {
      destination.take(step.path);
    } else if (io::Stamp::of(staged)) {
      destination.keep(step.path, Quarantine::By::kLink);
      if (std::rename(staged.c_str(), dataset.on_disk(step.path).c_str()) != 0)
        throw io::Error(io::Error::Access::kWrite, dataset.on_disk(step.path));
      written.push_back(step.path);
    }
  }
  destination.note_written(written);
  io::sync_file_system(dataset.root);
}

void Journal::end(const Dataset& dataset) const {
  // A run that was killed may have been about to put a manifest in place.
  for (const std::string& manifest : manifests) {
    io::remove_abandoned_partials(dataset.on_disk(io::folder_of(manifest)));
  }
  if (::unlink(dataset.journal(Work::kClean).c_str()) != 0)
    throw io::Error(io::Error::Access::kWrite, dataset.journal(Work::kClean));
}

std::vector<std::string> manifests_affected(const Dataset& dataset, const std::vector<PlannedStep>& plan) {
  std::vector<std::string> paths = dataset.manifests;
  if (!dataset.single_file.empty()) paths.emplace_back(io::name_of(dataset.default_manifest()));
  std::erase_if(paths, [&](const std::string& path) {
    const Part part = Part::described_by(path);
    const auto describes = [&](const PlannedStep& planned) {
      return part.contains(planned.step.path) && (planned.write || !part.one_file);
    };
    return std::none_of(plan.begin(), plan.end(), describes) || !is_manifest(dataset.on_disk(path));
  });
  const auto length_of_part = [](const std::string& path) { return Part::described_by(path).path.size(); };
  std::stable_sort(paths.begin(), paths.end(), [&](const std::string& a, const std::string& b) {
    return length_of_part(a) > length_of_part(b);
  });
  return paths;
}

}  // namespace dsverify::recover
