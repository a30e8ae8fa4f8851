#include "spec/screen.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "spec/limits.hpp"

namespace uq::spec {
namespace {

class Screen {
 public:
  Screen(std::string_view text, const std::string& file) : text_(text), file_(file) {}

  void run() {
    if (text_.find('\0') != std::string_view::npos) refuse("the file is not UTF-8 text", "save it as UTF-8");
    if (text_.find('\r') != std::string_view::npos && text_.find('\n') == std::string_view::npos) {
      refuse("the lines end with a carriage return alone", "save the file with LF or CRLF line ends");
    }
    if (text_.starts_with("\xef\xbb\xbf")) at_ = 3;
    while (at_ < text_.size()) {
      const char c = text_[at_];
      if (c == '#') {
        at_ = text_.find('\n', at_);
      } else if (c == '"' || c == '\'') {
        skip_string();
      } else {
        look_at(c);
        ++at_;
      }
    }
  }

 private:
  static bool beyond_ascii(char c) { return static_cast<unsigned char>(c) >= 0x80; }

  [[nodiscard]] Location here() const {
    return {file_, 1 + static_cast<int>(std::ranges::count(text_.substr(0, at_), '\n'))};
  }

  [[noreturn]] void refuse(const std::string& cause, const std::string& remedy) const {
    throw InputError(here(), cause, remedy);
  }

  /// The first character from `from` on that is not among `skipped`; a space if there is none.
  [[nodiscard]] char next_after(std::size_t from, std::string_view skipped) const {
    const std::size_t found = text_.find_first_not_of(skipped, from);
    return found == std::string_view::npos ? ' ' : text_[found];
  }

  void skip_string() {
    if (in_word_) refuse("a quote stands inside a value", "put the whole value in quotes");
    const char quote = text_[at_];
    const bool long_form = text_.substr(at_).starts_with(std::string(3, quote));
    const std::string closing(long_form ? 3 : 1, quote);
    for (at_ += closing.size(); at_ < text_.size() && !text_.substr(at_).starts_with(closing); ++at_) {
      if (!long_form && text_[at_] == '\n')
        refuse("a quote is not closed", fmt::format("end the text with {}", quote));
      if (quote != '"' || text_[at_] != '\\') continue;
      if (long_form && beyond_ascii(next_after(at_ + 1, " \t\r\n"))) {
        refuse("a backslash comes before a sign that is not ASCII", "break the line somewhere else");
      }
      ++at_;
    }
    at_ += closing.size();
    for (int extra = 0; long_form && extra < 2 && at_ < text_.size() && text_[at_] == quote; ++extra) ++at_;
  }

  void look_at(char c) {
    if (beyond_ascii(c)) refuse_sign(text_.substr(at_));
    if (text_.substr(at_).starts_with("```"))
      refuse("there is a Markdown code fence", "remove the ``` lines");
    if (c == '.' && ++dots_ > most_nesting) refuse_nesting(here());
    if (c == '=' || c == ',' || c == '\n') dots_ = 0;
    const bool ends_word = std::string_view(" \t\r\n,]}").find(c) != std::string_view::npos;
    inner_dashes_ = in_word_ ? inner_dashes_ + (c == '-' ? 1 : 0) : 0;
    if (inner_dashes_ > 1) refuse("a date or an expression stands outside quotes", "put it in quotes");
    in_word_ = in_value_ && !ends_word && (in_word_ || (c != '[' && c != '{'));
    if (in_word_) return;
    if (c == '[' && !in_value_) check_header();
    if (c == '[' || c == '{') open_ += c;
    if (c == '=' || c == '}') in_value_ = true;
    if (c == '{' || (c == ',' && open_.ends_with('{')) || (c == '\n' && open_.empty())) in_value_ = false;
    if ((c != ']' && c != '}') || open_.empty()) return;
    if (open_.back() != (c == ']' ? '[' : '{')) {
      refuse(fmt::format("'{}' closes a '{}'", c, open_.back()),
             "close each bracket with one of its own kind");
    }
    open_.pop_back();
  }

  void check_header() const {
    const char next = next_after(at_ + 1, " \t");
    const bool starts_key = std::isalnum(static_cast<unsigned char>(next)) != 0 ||
                            std::string_view("_-\"'").find(next) != std::string_view::npos;
    if (starts_key || (next == '[' && open_.empty())) return;
    refuse("a table's name must follow '['", "write it like [parameters] or [[events]]");
  }

  [[noreturn]] void refuse_sign(std::string_view rest) const {
    for (const std::string_view curly : {"“", "”", "„", "‘", "’"}) {
      if (rest.starts_with(curly)) refuse("there is a curly quote", "use straight quotes (\")");
    }
    if (rest.starts_with("\u00a0")) refuse("there is a no-break space", "type a plain one");
    refuse("a sign that is not ASCII stands outside quotes",
           "quote it, as in gap = \"2 µm\" or \"θ\" = 1, and save the file as UTF-8");
  }

  std::string_view text_;
  const std::string& file_;
  std::size_t at_ = 0;
  int dots_ = 0;
  int inner_dashes_ = 0;  // No number has two after its first sign.
  bool in_value_ = false;
  bool in_word_ = false;  // A value without quotes or brackets.
  std::string open_;      // Brackets
};

}  // namespace

void screen_toml(std::string_view text, const std::string& file) { Screen{text, file}.run(); }

void refuse_nesting(const Location& where) {
  throw InputError(where, fmt::format("tables or lists are nested over {} deep", most_nesting),
                   "no entry of a model needs that; check the dots and brackets");
}

}  // namespace uq::spec
