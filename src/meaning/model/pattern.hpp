// A pattern of paths, as a description has them.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/base/bytes.hpp"

namespace dsverify::model {

// No longer path is a pattern, or an item.
constexpr size_t kLongestPath = 4096;
// It stands for whatever a folder may hold, since only a wildcard matches it.
constexpr Bytes kAnyName = "\n";

// {id} names a sample and may span folders. {class} and {group} are each one folder. * is anything within a
// name, and ** is any folders. A backslash makes the next character plain, and \xNN is a byte.
class Pattern {
 public:
  // Throws std::invalid_argument, which says what is wrong with it.
  explicit Pattern(Bytes text = "");
  // The text of a pattern that matches only this path.
  static std::string escape(Bytes path);

  struct Match {
    Bytes id{};
    Bytes folder{};  // the class or the group
  };
  // Where there is a choice, the earlier wildcard takes as much as it can.
  std::optional<Match> match(Bytes path) const;
  // Whether it can match something in this folder, at any depth.
  bool reaches(Bytes folder) const;

  const std::string& text() const { return text_; }
  // What it has before its first wildcard.
  Bytes start() const { return tokens_.empty() ? Bytes() : tokens_[0].plain; }
  bool is_plain() const { return wildcards_ == 0; }
  bool ends_plainly() const { return !tokens_.empty() && tokens_.back().kind == Kind::kPlain; }
  bool has_id() const { return has(Kind::kId); }
  bool has_class() const { return has(Kind::kClass); }
  bool has_folder() const { return has(Kind::kClass) || has(Kind::kGroup); }
  // How many plain characters it has. Of two patterns that match an item, the heavier says what it is.
  size_t weight() const;

 private:
  enum class Kind { kPlain, kId, kClass, kGroup, kName, kFolders, kRest };
  struct Token {
    Kind kind;
    std::string plain{};
  };
  class Matcher;

  bool has(Kind kind) const;
  void add_wildcard(Kind kind);
  void add_plain(char character);

  std::string text_;
  std::vector<Token> tokens_;
  size_t wildcards_ = 0;
};

}  // namespace dsverify::model
