// Any text is an expression or an `InputError`, and each part's span lies inside its parent's.
// Sources: expr/syntax.cpp text/error.cpp text/suggest.cpp

#include <cstdint>
#include <cstdlib>

#include "expr/syntax.hpp"

namespace {

void check_spans(const uq::expr::Syntax& syntax, std::size_t begin, std::size_t end) {
  if (syntax.begin < begin || syntax.end > end || syntax.begin >= syntax.end) std::abort();
  for (const uq::expr::Syntax& part : syntax.parts) check_spans(part, syntax.begin, syntax.end);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text{reinterpret_cast<const char*>(data), size};
  try {
    const bool assigns = text.find('=') < 8;
    check_spans(assigns ? uq::expr::parse_assignment(text, {}).value : uq::expr::parse(text, {}), 0, size);
  } catch (const uq::InputError& error) {
    if (error.cause.empty() || error.remedy.empty()) std::abort();
  }
  return 0;
}
