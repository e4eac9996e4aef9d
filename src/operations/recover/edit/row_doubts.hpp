// What keeps clean from knowing that it cuts the right rows of a document, and that the others keep their
// sense.
#pragma once

#include "operations/recover/edit/removal.hpp"

namespace dsverify::recover {

std::vector<Finding> doubts_about_rows(content::Structure& structure, const Removal& removal);

}  // namespace dsverify::recover
