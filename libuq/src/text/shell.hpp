#pragma once

#include <string>

namespace uq::text {

/// `word` as a shell reads it back.
std::string shell_word(const std::string& word);

}  // namespace uq::text
