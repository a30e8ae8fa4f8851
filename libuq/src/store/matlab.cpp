#include <fmt/format.h>
#include <matio.h>
#include <zlib.h>

#include <array>
#include <boost/locale/encoding_utf.hpp>
#include <fstream>
#include <memory>

#include "store/hdf5.hpp"
#include "store/log_file.hpp"

namespace uq::store {
namespace {

using Variable = std::shared_ptr<matvar_t>;

/// matio reports damage only to its log, and may then go on to return zeros.
thread_local bool matio_complained = false;

void listen_to_matio(int level, char* /*message*/) {
  if (level == MATIO_LOG_LEVEL_ERROR || level == MATIO_LOG_LEVEL_CRITICAL) matio_complained = true;
}

/// Whether the next `length` bytes unpack to their end, and so match their checksum.
bool unpacks(std::istream& stream, std::uintmax_t length) {
  std::vector<char> packed(std::size_t{1} << 16);
  std::vector<Bytef> unpacked(packed.size());
  z_stream state{};
  int status = inflateInit(&state);
  while (status == Z_OK) {
    if (state.avail_in == 0) {
      stream.read(packed.data(),
                  static_cast<std::streamsize>(std::min<std::uintmax_t>(length, packed.size())));
      state.next_in = reinterpret_cast<Bytef*>(packed.data());
      state.avail_in = static_cast<uInt>(stream.gcount());
      length -= state.avail_in;
    }
    state.next_out = unpacked.data();
    state.avail_out = static_cast<uInt>(unpacked.size());
    status = inflate(&state, Z_NO_FLUSH);
  }
  inflateEnd(&state);
  return status == Z_STREAM_END;
}

/// Whether each variable of a version 5 file ends within it and matches any checksum. matio checks neither.
bool is_whole(const std::filesystem::path& file) {
  constexpr std::uintmax_t header = 128;
  std::ifstream stream(file, std::ios::binary);
  const bool little_endian = stream.seekg(header - 2).get() == 'I';
  const std::uintmax_t size = std::filesystem::file_size(file);
  std::uintmax_t end = header;
  for (std::array<char, 8> tag{};
       stream.seekg(static_cast<std::streamoff>(end)).read(tag.data(), tag.size());) {
    std::uintmax_t length = 0;
    for (std::size_t i = 4; i < 8; ++i)
      length = length << 8U | static_cast<unsigned char>(tag[little_endian ? 11 - i : i]);
    if (tag[little_endian ? 0 : 3] == MAT_T_COMPRESSED && !unpacks(stream, length)) return false;
    end += tag.size() + length;
  }
  return end == size;
}

template <class Number>
bench::Numbers gather(const matvar_t& array, std::size_t first, std::size_t stride, std::size_t rows) {
  std::vector<Number> column(rows);
  for (std::size_t row = 0; row < rows; ++row)
    column[row] = static_cast<const Number*>(array.data)[first + row * stride];
  if constexpr (std::is_same_v<Number, double>) {
    return {std::move(column)};
  } else if constexpr (sizeof(Number) == sizeof(std::int64_t)) {
    return bench::numbers_of<Number>(column);
  } else {
    return {{column.begin(), column.end()}};
  }
}

using Gather = bench::Numbers (*)(const matvar_t&, std::size_t, std::size_t, std::size_t);

Gather gather_for(matio_classes kind) {
  switch (kind) {
    case MAT_C_DOUBLE:
      return gather<double>;
    case MAT_C_SINGLE:
      return gather<float>;
    case MAT_C_INT8:
      return gather<std::int8_t>;
    case MAT_C_UINT8:
      return gather<std::uint8_t>;
    case MAT_C_INT16:
      return gather<std::int16_t>;
    case MAT_C_UINT16:
      return gather<std::uint16_t>;
    case MAT_C_INT32:
      return gather<std::int32_t>;
    case MAT_C_UINT32:
      return gather<std::uint32_t>;
    case MAT_C_INT64:
      return gather<std::int64_t>;
    case MAT_C_UINT64:
      return gather<std::uint64_t>;
    default:
      return nullptr;
  }
}

/// Empty unless the field holds characters.
std::string text_field(matvar_t& structure, const char* field, std::size_t index) {
  const matvar_t* text = Mat_VarGetStructFieldByName(&structure, field, index);
  if (text == nullptr || text->class_type != MAT_C_CHAR || text->data == nullptr) return {};
  if (text->data_size == 1) return {static_cast<const char*>(text->data), text->nbytes};
  const auto* wide = static_cast<const char16_t*>(text->data);
  return text->data_size == 2 ? boost::locale::conv::utf_to_utf<char>(wide, wide + text->nbytes / 2) : "";
}

/// Collects the columns of one variable, which they keep alive.
struct MatlabWalk {
  void add(matvar_t* array, const bench::ArrayColumn& place, int depth) {
    constexpr int deepest = 32;
    if (array == nullptr || array->data == nullptr || array->dims == nullptr || depth > deepest) return;
    if (array->class_type == MAT_C_STRUCT) {
      add_structure(*array, place.path, depth);
    } else if (array->class_type == MAT_C_CELL) {
      for (std::size_t index = 0; index < array->nbytes / sizeof(matvar_t*); ++index) {
        add(Mat_VarGetCell(array, static_cast<int>(index)), {fmt::format("{}/{}", place.path, index + 1)},
            depth + 1);
      }
    } else if (array->isComplex == 0 && gather_for(array->class_type) != nullptr) {
      add_matrix(*array, place);
    }
  }

  void add_structure(matvar_t& array, const std::string& path, int depth) {
    const std::size_t fields = Mat_VarGetNumberOfFields(&array);
    char* const* names = Mat_VarGetStructFieldnames(&array);
    const std::size_t count = fields == 0 || names == nullptr ? 0 : array.nbytes / sizeof(matvar_t*) / fields;
    for (std::size_t index = 0; index < count; ++index) {
      for (std::size_t field = 0; field < fields; ++field) {
        const std::string name = names[field] == nullptr ? "" : names[field];
        bench::ArrayColumn place{count == 1 ? fmt::format("{}/{}", path, name)
                                            : fmt::format("{}/{}/{}", path, index + 1, name)};
        if (name == "values" || name == "data" || name == "Data") {  // As in Simulink's structures.
          place.name = text_field(array, "label", index);
          place.unit = text_field(array, "units", index) + text_field(array, "unit", index);
        }
        add(Mat_VarGetStructFieldByIndex(&array, field, index), place, depth + 1);
      }
    }
  }

  /// The samples run along the longer side.
  void add_matrix(const matvar_t& array, const bench::ArrayColumn& place) {
    std::vector<std::size_t> shape(array.dims, array.dims + array.rank);
    std::erase(shape, 1);
    if (shape.empty() || shape.size() > 2) return;
    shape.resize(2, 1);
    const bool down = shape[0] >= shape[1];
    const auto [width, rows] = std::minmax({shape[0], shape[1]});
    if (width == 0 || width > bench::widest_matrix ||
        rows > array.nbytes / Mat_SizeOfClass(array.class_type) / width)
      return;
    for (std::size_t index = 0; index < width; ++index) {
      bench::ArrayColumn& column = columns.emplace_back(place);
      column.part = width == 1 ? "" : std::to_string(index + 1);
      column.rows = rows;
      column.read = [owner = variable, &array, first = down ? index * rows : index, stride = down ? 1 : width,
                     count = rows] { return gather_for(array.class_type)(array, first, stride, count); };
    }
  }

  Variable variable;
  std::vector<bench::ArrayColumn>& columns;
};

}  // namespace

std::vector<bench::ArrayColumn> matlab_arrays(const std::filesystem::path& file) {
  const Hdf5Lock lock;  // Version 7.3 is HDF5.
  Mat_LogInitFunc("uq", listen_to_matio);
  matio_complained = false;
  std::unique_ptr<mat_t, int (*)(mat_t*)> opened(Mat_Open(file.c_str(), MAT_ACC_RDONLY), Mat_Close);
  if (!opened || (Mat_GetVersion(opened.get()) == MAT_FT_MAT5 && !is_whole(file))) refuse_damaged(file);
  std::vector<bench::ArrayColumn> columns;
  while (matvar_t* next = Mat_VarReadNext(opened.get())) {
    const Variable variable(next, [](matvar_t* array) {
      const Hdf5Lock freeing;
      Mat_VarFree(array);
    });
    // MATLAB keeps the insides of its objects in a variable with no name.
    if (next->name != nullptr && next->name[0] != '\0')
      MatlabWalk{variable, columns}.add(next, {next->name}, 0);
  }
  if (matio_complained) refuse_damaged(file);
  return columns;
}

}  // namespace uq::store
