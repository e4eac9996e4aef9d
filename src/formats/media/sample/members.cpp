#include "formats/media/sample/members.hpp"

#include "core/base/text.hpp"
#include "core/io/path.hpp"

namespace dsverify::sample {

std::optional<Bytes> stem_of_member(Bytes path) {
  const Bytes name = io::name_of(path);
  const size_t dot = name.find('.');
  const Bytes top = path.substr(0, path.find('/'));
  const bool reserved = top.size() >= 4 && top.starts_with("__") && top.ends_with("__");
  if (dot == Bytes::npos || dot == 0 || reserved) return std::nullopt;
  return path.substr(0, path.size() - name.size() + dot);
}

bool is_hidden_in_folder(Bytes path) {
  const Bytes folder = io::name_of(io::folder_of(path));
  return io::name_of(path).starts_with('.') && !folder.empty() && folder.find('.') == Bytes::npos &&
         !path.starts_with("__");
}

bool is_macos_metadata(Bytes path) {
  return io::name_of(path).starts_with("._") || path.starts_with("__MACOSX/");
}

bool is_left_by_file_manager(Bytes path) {
  const std::string name = ascii_lower(io::name_of(path));
  return is_macos_metadata(path) || name == ".ds_store" || name == "thumbs.db" || name == "desktop.ini";
}

bool is_label_member(Bytes path) { return io::extension_of(path) == "cls"; }

bool is_text_member(Bytes path) {
  const std::string extension = io::extension_of(path);
  return extension == "cls" || extension == "txt" || extension == "json";
}

std::optional<int64_t> read_label_member(Bytes content) {
  const size_t begin = content.find_first_not_of(" \t\r\n");
  if (begin == Bytes::npos) return std::nullopt;
  return parse_number<int64_t>(content.substr(begin, content.find_last_not_of(" \t\r\n") + 1 - begin));
}

}  // namespace dsverify::sample
