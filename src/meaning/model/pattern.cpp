#include "meaning/model/pattern.hpp"

#include <algorithm>
#include <stdexcept>

#include "dsverify/render.hpp"

namespace dsverify::model {

class Pattern::Matcher {
 public:
  // With `is_start`, the text is only the start of a path.
  Matcher(const Pattern& pattern, Bytes text, bool is_start)
      : tokens_(pattern.tokens_), text_(text), is_start_(is_start) {
    if (pattern.wildcards_ > 2) tried_.resize(tokens_.size() * (text.size() + 1));
  }

  bool matches_from(size_t token, size_t at) {
    if (token == tokens_.size()) return at == text_.size() && !is_start_;
    const auto& [kind, plain] = tokens_[token];
    const Bytes rest = text_.substr(at);
    if (kind == Kind::kPlain) {
      if (is_start_ && plain.size() > rest.size()) return plain.starts_with(rest);
      return rest.starts_with(plain) && matches_from(token + 1, at + plain.size());
    }
    const bool spans_folders = kind == Kind::kId || kind == Kind::kFolders || kind == Kind::kRest;
    if (is_start_ && (spans_folders || rest.empty())) return true;
    if (was_tried(token, at)) return false;
    const size_t longest = spans_folders ? rest.size() : std::min(rest.find('/'), rest.size());
    for (size_t length = longest + 1; length-- > 0;) {
      const Bytes taken = rest.substr(0, length);
      if (!can_stand_for(kind, taken) || !matches_from(token + 1, at + length)) continue;
      if (kind == Kind::kId) found.id = taken;
      if (kind == Kind::kClass || kind == Kind::kGroup) found.folder = taken;
      return true;
    }
    return false;
  }

  Match found;

 private:
  static bool can_stand_for(Kind kind, Bytes taken) {
    if (kind == Kind::kFolders) return taken.empty() || taken.ends_with('/');
    return kind == Kind::kName || !taken.empty();
  }

  // Without this, the time would grow as a power of the number of wildcards.
  bool was_tried(size_t token, size_t at) {
    if (tried_.empty()) return false;
    auto&& tried = tried_[token * (text_.size() + 1) + at];
    if (tried) return true;
    tried = true;
    return false;
  }

  const std::vector<Token>& tokens_;
  Bytes text_;
  bool is_start_;
  std::vector<bool> tried_;
};

Pattern::Pattern(Bytes text) : text_(text) {
  const auto take = [&](Bytes start) {
    const bool is_there = text.starts_with(start);
    if (is_there) text.remove_prefix(start.size());
    return is_there;
  };
  while (!text.empty()) {
    if (take("{id}")) {
      add_wildcard(Kind::kId);
    } else if (take("{class}")) {
      add_wildcard(Kind::kClass);
    } else if (take("{group}")) {
      add_wildcard(Kind::kGroup);
    } else if (take("**/")) {
      add_wildcard(Kind::kFolders);
    } else if (take("**")) {
      add_wildcard(Kind::kRest);
    } else if (take("*")) {
      add_wildcard(Kind::kName);
    } else if (take("{")) {
      throw std::invalid_argument("braces hold only id, class or group");
    } else if (text.starts_with("\\x") && text.size() >= 4 && from_hex(text.substr(2, 2))) {
      add_plain(from_hex(text.substr(2, 2)).value_or("?")[0]);
      text.remove_prefix(4);
    } else {
      if (take("\\") && text.find_first_of("\\*{}") != 0)
        throw std::invalid_argument("folders are separated by /, and not by a backslash");
      add_plain(text[0]);
      text.remove_prefix(1);
    }
  }
}

void Pattern::add_wildcard(Kind kind) {
  constexpr size_t kMostWildcards = 8;
  if (++wildcards_ > kMostWildcards) throw std::invalid_argument("it is past the limit of 8 wildcards");
  if (kind == Kind::kId && has_id()) throw std::invalid_argument("it has {id} twice");
  if ((kind == Kind::kClass || kind == Kind::kGroup) && has_folder())
    throw std::invalid_argument("it has more than one {class} or {group}");
  tokens_.push_back({kind});
}

void Pattern::add_plain(char character) {
  if (!ends_plainly()) tokens_.push_back({Kind::kPlain});
  tokens_.back().plain += character;
}

std::string Pattern::escape(Bytes path) {
  std::string text;
  for (const char character : printable(path)) {
    if (character == '*' || character == '{') text += '\\';
    text += character;
  }
  return text;
}

std::optional<Pattern::Match> Pattern::match(Bytes path) const {
  if (ends_plainly() && !path.ends_with(tokens_.back().plain)) return std::nullopt;
  Matcher matcher(*this, path, /*is_start=*/false);
  return matcher.matches_from(0, 0) ? std::optional(matcher.found) : std::nullopt;
}

bool Pattern::reaches(Bytes folder) const {
  return folder.empty() || Matcher(*this, std::string(folder) + '/', /*is_start=*/true).matches_from(0, 0);
}

bool Pattern::has(Kind kind) const {
  return std::any_of(tokens_.begin(), tokens_.end(), [&](const Token& token) { return token.kind == kind; });
}

size_t Pattern::weight() const {
  size_t weight = 0;
  for (const Token& token : tokens_) weight += token.plain.size();
  return weight;
}

}  // namespace dsverify::model
