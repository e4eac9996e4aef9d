#pragma once

#include "commands/frame.hpp"
#include "meaning/content/contents.hpp"

namespace dsverify::commands {

// Checks and decodes all of a listed dataset, with no manifest. `then` may ask the judge what it has learnt.
void decode_on_its_own(Run& run, Draft& draft, content::Decoding& decoding,
                       const std::function<void(content::Contents&)>& then);

}  // namespace dsverify::commands
