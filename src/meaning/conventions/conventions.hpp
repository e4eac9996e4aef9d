// The conventions of annotations that dsverify reads. Each is defined in a folder of its own.
#pragma once

#include "meaning/model/convention.hpp"

namespace dsverify::conventions {

extern const model::Convention kVia, kCreateMl, kMmEngine, kCoco, kLabelme, kVoc, kCvat, kYolo, kTable, kList,
    kRows;

// The first that takes a file has it.
inline constexpr std::array kAll = {&kVia,  &kMmEngine, &kCoco,  &kLabelme, &kCreateMl, &kVoc,
                                    &kCvat, &kYolo,     &kTable, &kList,    &kRows};

}  // namespace dsverify::conventions
