#include "operations/recover/edit/rewriting.hpp"

#include "formats/container/lmdb/writer.hpp"

namespace dsverify::recover {

void write_spliced(const io::Source& original, const Splices& splices, io::AtomicFile& out) {
  const auto copy = [&](uint64_t begin, uint64_t end) {
    for (; begin < end; begin += 4 * kMiB)
      out.append(original.read(begin, std::min(4 * kMiB, end - begin)).bytes());
  };
  uint64_t copied = 0;
  for (const Splice& splice : splices) {
    copy(std::exchange(copied, splice.end), splice.begin);
    out.append(splice.text);
  }
  copy(copied, original.size());
}

uint64_t write_database(const io::Source& original, const container::Walk& walk, const DatabaseEdit& edit,
                        io::AtomicFile& out) {
  // In the order of the new keys, each with its old one.
  container::Records records(original.context().tmp_dir);
  container::Records::Batch batch;
  uint64_t bytes = 0;
  uint64_t count = 0;
  const auto add = [&](uint32_t tree, Bytes key, const container::RecordState& state, Bytes old_key) {
    batch.add(tree, key, state, old_key);
    records.add_if_full(batch);
    bytes += key.size() + state.size;
    ++count;
  };
  for (container::RecordCursor cursor(*walk.records); !cursor.done(); cursor.next()) {
    if (cursor.tree() == 0 && edit.new_values.contains(cursor.key())) continue;
    if (const std::optional<std::string> key = edit.new_key(cursor.tree(), cursor.key()))
      add(cursor.tree(), *key, cursor.state(), cursor.key());
  }
  for (const auto& [key, value] : edit.new_values)
    add(0, key, {.size = value.size(), .offset = container::kNotStored}, key);
  records.add(std::move(batch));

  uint64_t written = 0;
  try {
    lmdb::Writer writer(out.temporary_name(), bytes, count, walk.trees.size());
    const auto put = [&](Bytes key, const container::RecordState& state) {
      if (state.offset == container::kNotStored) return writer.put(key, edit.new_values.find(key)->second);
      const io::Chunk value = original.read(state.offset, state.size);
      return value.whole() && writer.put(key, value.bytes());
    };
    container::Records::Cursor cursor = records.cursor();
    for (uint32_t tree = 0; tree < walk.trees.size(); ++tree) {
      writer.open_tree(walk.trees[tree].name, walk.trees[tree].flags);
      for (; !cursor.done() && std::get<0>(cursor.entry()) == tree; cursor.next()) {
        const auto& [its_tree, key, state, old_key] = cursor.entry();
        put(key, state) ? void(++written) : edit.on_lost(tree, old_key);
      }
    }
    writer.finish();
  } catch (const io::Error& error) {
    if (error.path() != out.temporary_name()) throw;
    throw io::Error(error.access(), out.path(), error.code().value());
  }
  return written;
}

}  // namespace dsverify::recover
