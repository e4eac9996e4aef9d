#pragma once

#include "integrity/remote/address.hpp"

namespace dsverify::remote {

// It uses the context's monitor, which has to outlast it. Throws io::Unreachable.
std::shared_ptr<io::Remote> connect(const Address& address, const io::Context& context);

}  // namespace dsverify::remote
