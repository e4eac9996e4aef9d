// What the conventions that are lines of text share.
#pragma once

#include "meaning/model/convention.hpp"

namespace dsverify::conventions {

// The name of a clip or a volume counts too, and no URL does.
bool is_image_name(Bytes text);

// Python also takes a no-break space for one, and these are its two bytes.
constexpr Bytes kBlanks = " \t\f\v\xC2\xA0";
// Empty unless they all are.
std::vector<double> finite_numbers_in(std::span<const Bytes> words);

// For a file with an object on each line. `add_line` says whether the words are of the form that is `due`.
model::Labels labels_in_lines(Bytes text, const std::string& due,
                              bool (*add_line)(const std::vector<Bytes>& words, model::Labels& labels));

// Gives each line that is not blank, and its number, for as long as `on_line` says to go on.
void for_each_line_of(const io::Source& file, const std::function<bool(Bytes, uint64_t)>& on_line);

// Where a line of `text` ends, with its line break.
uint64_t end_of_line(Bytes text, uint64_t offset);
// The rows are the lines that are not blank.
Splices lines_without(Bytes text, const model::Rows& rows);
Splices file_without_lines(const io::Source& file, const model::Rows& rows);
// CelebA and DeepFashion have a first line that counts the others.
void correct_count(Bytes text, const model::Rows& rows, Splices& splices);

}  // namespace dsverify::conventions
