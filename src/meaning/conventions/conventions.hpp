// The conventions of annotations that dsverify reads. Each is defined in a folder of its own.
#pragma once

#include "meaning/model/convention.hpp"

namespace dsverify::conventions {

extern const model::Convention kVia, kCreateMl, kMmEngine, kNerf, kNnUnet, kCoco, kLabelme, kVoc, kCvat,
    kYolo, kKitti, kDota, kWider, kTable, kList, kRows;

// The first that takes a file has it.
inline constexpr std::array kAll = {&kNnUnet,   &kVia,   &kMmEngine, &kNerf, &kCoco,  &kLabelme,
                                    &kCreateMl, &kVoc,   &kCvat,     &kYolo, &kKitti, &kDota,
                                    &kWider,    &kTable, &kList,     &kRows};

}  // namespace dsverify::conventions
