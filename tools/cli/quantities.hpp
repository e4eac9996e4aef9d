// Flags' values that have a unit or two parts. Each function returns null for anything else.
#pragma once

#include <optional>
#include <string_view>

#include "dsverify/options.hpp"

namespace dsverify::cli {

// "512MiB", "8GB", "1.5 GiB", or bytes. A lone K, M, G or T is binary, as in Slurm.
std::optional<uint64_t> parse_size(std::string_view text);
// "7d", "12h", "30m", "45s", or seconds.
std::optional<std::chrono::duration<double>> parse_duration(std::string_view text);
// "5%". The sign is required, so that 0.05 cannot be mistaken.
std::optional<double> parse_percent(std::string_view text);
// "416x416", width first.
std::optional<Resolution> parse_resolution(std::string_view text);
std::optional<Dtype> parse_dtype(std::string_view text);

}  // namespace dsverify::cli
