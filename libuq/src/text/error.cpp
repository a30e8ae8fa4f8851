#include "uq/error.hpp"

#include <utility>

namespace uq {
namespace {

std::string error_text(const Location& where, const std::string& cause, const std::string& remedy) {
  std::string text = where.file;
  if (where.line > 0) text += ":" + std::to_string(where.line);
  if (!text.empty()) text += ": ";
  text += cause;
  if (!remedy.empty()) text += "\n  " + remedy;
  return text;
}

}  // namespace

InputError::InputError(Location where, std::string cause, std::string remedy)
    : std::runtime_error(error_text(where, cause, remedy)),
      where(std::move(where)),
      cause(std::move(cause)),
      remedy(std::move(remedy)) {}

}  // namespace uq
