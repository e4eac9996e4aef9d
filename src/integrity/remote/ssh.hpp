// Files on a machine that the user's own ssh can reach, and that has dsverify.
#pragma once

#include "integrity/remote/address.hpp"

namespace dsverify::remote {

std::shared_ptr<io::Remote> connect_by_ssh(const Address& address, Monitor& monitor);

}  // namespace dsverify::remote
