#include "formats/container/stores.hpp"

#include "core/io/path.hpp"
#include "formats/container/formats.hpp"

namespace dsverify::container {
namespace {

const Format* format_of_header(Bytes path) {
  for (const Format* format : formats()) {
    if (format->open_store != nullptr && format->promises(path)) return format;
  }
  return nullptr;
}

}  // namespace

bool Stores::is_header(Bytes path) { return format_of_header(path) != nullptr; }

void Stores::add(Bytes path, const io::Source& header) {
  const Format* format = format_of_header(path);
  std::unique_ptr<Store> store = format->open_store(header);
  if (!store) return;
  const std::lock_guard lock(*adding_);
  Entry& entry = by_folder_[std::string(io::folder_of(path))];
  entry.header = path;
  entry.format = format;
  entry.store = std::move(store);
}

const std::pair<const std::string, Stores::Entry>* Stores::above(Bytes path) const {
  while (!path.empty() && !empty()) {
    path = io::folder_of(path);
    if (const auto found = by_folder_.find(path); found != by_folder_.end()) return &*found;
  }
  return nullptr;
}

const Stores::Entry* Stores::find(Bytes path) const {
  const auto* store = above(path);
  return store != nullptr &&
                 store->second.store->has_piece(io::relative_to(store->first, path).value_or(path))
             ? &store->second
             : nullptr;
}

std::optional<std::string> Stores::store_without_header(Bytes root, Bytes path) const {
  const std::string whole = io::join(root, path);
  for (const Format* format : formats()) {
    const Bytes named = format->store_named_in != nullptr ? format->store_named_in(whole) : Bytes();
    if (!named.empty() && above(path) == nullptr)
      return std::string(io::relative_to(root, named).value_or(""));
  }
  return std::nullopt;
}

void Stores::conclude(const std::function<void(const std::string&, const Notes&)>& on_store) const {
  for (const auto& [folder, entry] : by_folder_) on_store(entry.header, entry.store->conclude(entry.pieces));
}

}  // namespace dsverify::container
