#include "meaning/conventions/databases/name_sizes.hpp"

#include <algorithm>
#include <unordered_set>

#include "core/base/text.hpp"
#include "core/io/path.hpp"
#include "meaning/conventions/databases/census.hpp"
#include "meaning/infer/documents.hpp"

namespace dsverify::conventions {

// A line is "000001 500 353", and its record's key "00000000_VOC2007/JPEGImages/000001.jpg".
bool check_name_sizes(Bytes path, Bytes text, const container::Walk& walk, FileFindings& findings) {
  std::vector<Bytes> names;
  for_each_line(text, [&](const Line& line) { names.push_back(fields_of(line.text, " \t")[0]); });
  const std::unordered_set<Bytes> listed(names.begin(), names.end());
  size_t records = 0;
  size_t in_both = 0;
  std::vector<std::string> misplaced;
  for_each_key(walk, [&](Bytes key, const container::RecordCursor&) {
    const Bytes name = io::without_extension(io::name_of(key.substr(key.find('_') + 1)));
    if (records >= names.size() || names[records] != name) misplaced.emplace_back(key);
    in_both += listed.count(name);
    ++records;
  });
  if (in_both == 0 || !infer::is_nearly_all(in_both, std::max(records, names.size()))) return false;
  if (!misplaced.empty()) findings.note(Cause::kListOutOfOrder).detail = path;
  for (const std::string& key : misplaced) findings.blame(Cause::kListOutOfOrder, "", key);
  return true;
}

}  // namespace dsverify::conventions
