// Reads one file by ranges, from a server that may break off, or ignore them.
#pragma once

#include "integrity/remote/http.hpp"

namespace dsverify::remote {

std::unique_ptr<io::Remote::Handle> open_http_file(HttpServer& server, const std::string& path);

}  // namespace dsverify::remote
