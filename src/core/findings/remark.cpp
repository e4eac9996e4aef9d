#include "core/findings/remark.hpp"

namespace dsverify {

Remark Remark::of(Reason reason, const std::vector<std::string>& values) {
  Remark remark{reason};
  for (const std::string& value : values) remark.detail.append(value).push_back('\0');
  if (!values.empty()) remark.detail.pop_back();
  return remark;
}

std::vector<std::string_view> Remark::values() const {
  std::vector<std::string_view> values;
  std::string_view rest = detail;
  for (size_t end = rest.find('\0'); end != std::string_view::npos; end = rest.find('\0')) {
    values.push_back(rest.substr(0, end));
    rest.remove_prefix(end + 1);
  }
  values.push_back(rest);
  return values;
}

Finding finding_with(Cause cause, std::string_view path, Remark remark) {
  return {
      .cause = cause, .path = std::string(path), .detail = std::move(remark.detail), .reason = remark.reason};
}

}  // namespace dsverify
