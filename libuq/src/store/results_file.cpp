#include "store/results_file.hpp"

#include <algorithm>
#include <cstring>
#include <deque>

#include "store/hdf5.hpp"

namespace uq::store {
namespace {

using GroupPath = std::vector<std::string>;

constexpr hsize_t chunk_rows = 1 << 13;

H5::Group require_path(const H5::Group& root, std::span<const std::string> path) {
  H5::Group group = root.openGroup("/");
  for (const std::string& name : path) group = require_group(group, link_name(name));
  return group;
}

H5::DataSet create_numbers(const H5::Group& group, const Column& column, const H5::PredType& type,
                           const H5::DataSpace& space, const H5::DSetCreatPropList& creation) {
  H5Pset_obj_track_times(creation.getId(), false);
  H5::DataSet data = group.createDataSet(link_name(column.name), type, space, creation);
  if (!column.unit.empty()) write_text(data, "units", column.unit);
  return data;
}

/// A dataset that grows. Whole chunks go straight to the file; one that never fills a chunk is stored
/// plainly.
class GrowingColumn {
 public:
  GrowingColumn(const H5::Group& group, Column column, const H5::PredType& type)
      : group_(group), column_(std::move(column)), type_(&type), width_(type.getSize()) {}

  void append(Hdf5Output& output, const void* values, std::size_t rows) {
    std::string_view bytes(static_cast<const char*>(values), rows * width_);
    while (!bytes.empty()) {
      const std::size_t taken = std::min<std::size_t>(bytes.size(), chunk_rows * width_ - waiting_.size());
      waiting_.append(bytes.substr(0, taken));
      bytes.remove_prefix(taken);
      if (waiting_.size() == chunk_rows * width_) write_chunk(output);
    }
  }

  void rewind() {
    waiting_.clear();
    written_ = 0;
  }

  /// Makes the dataset, if the rows so far have not.
  void finish(Hdf5Output& output) {
    if (data_) {
      if (!waiting_.empty()) write_chunk(output);
      data_->close();
      return;
    }
    output.claim(waiting_.size());
    const hsize_t rows = waiting_.size() / width_;
    H5::DataSet data =
        create_numbers(group_, column_, *type_, H5::DataSpace(1, &rows), H5::DSetCreatPropList());
    data.write(waiting_.data(), *type_);
    data.close();
  }

 private:
  void write_chunk(Hdf5Output& output) {
    const Hdf5Lock lock;
    output.claim(chunk_rows * width_);
    if (!data_) {
      const hsize_t unlimited = H5S_UNLIMITED;
      const H5::DSetCreatPropList creation;
      creation.setChunk(1, &chunk_rows);
      data_.emplace(
          create_numbers(group_, column_, *type_, H5::DataSpace(1, &written_, &unlimited), creation));
    }
    const hsize_t start = written_;
    written_ += waiting_.size() / width_;
    data_->extend(&written_);
    waiting_.resize(chunk_rows * width_);
    if (H5Dwrite_chunk(data_->getId(), H5P_DEFAULT, 0, &start, waiting_.size(), waiting_.data()) < 0) {
      throw H5::DataSetIException("write_chunk", "cannot write rows of " + column_.name);
    }
    waiting_.clear();
  }

  H5::Group group_;
  Column column_;
  const H5::PredType* type_;
  std::size_t width_;
  std::string waiting_;  // The bytes of the rows after the last whole chunk.
  hsize_t written_ = 0;
  std::optional<H5::DataSet> data_;
};

struct GrowingTable {
  GroupPath path;
  std::vector<GroupPath> repeats;
  Eigen::Index parameters = 0;
  std::deque<GrowingColumn> columns;  // Parameters, measures, machine and status.
};

void link_repeats(const H5::H5File& file, const GrowingTable& table) {
  const H5::Group group = require_path(file, table.path);
  for (const GroupPath& repeat : table.repeats) {
    const H5::Group other = require_path(file, repeat);
    for (const char* name : {"parameters", "measures", "machine", "status"}) group.link(name, other, name);
  }
}

}  // namespace

struct ResultsFile::Open {
  explicit Open(const std::filesystem::path& file) : shown(file.filename()), output(file, shown) {}

  std::filesystem::path shown;
  Hdf5Output output;
  std::deque<GrowingTable> tables;
};

ResultsFile::ResultsFile(const std::filesystem::path& file, const Provenance& provenance) {
  const Hdf5Lock lock;
  try {
    std::filesystem::remove(file);
    auto open = std::make_unique<Open>(file);
    const H5::H5File& root = open->output.file();
    open->output.stamp("uq-results");
    write_text(root, "command", provenance.study);
    write_integer(root, "seed", provenance.seed);
    std::string inputs;
    for (const Provenance::Input& input : provenance.inputs)
      inputs += input.sha256 + "  " + input.file + '\n';
    open->output.claim(inputs.size());
    write_text(root, "inputs", inputs);
    open_ = std::move(open);
  } catch (const H5::Exception& error) {
    Hdf5Output::fail(file, error);
  }
}

ResultsFile::~ResultsFile() {
  const Hdf5Lock lock;
  open_.reset();
}

ResultsFile::Table ResultsFile::add_table(const GroupPath& group, const std::vector<Column>& parameters,
                                          const std::vector<Column>& measures) try {
  const Hdf5Lock lock;
  open_->output.claim(0);
  const H5::Group top = require_path(open_->output.file(), group);
  GrowingTable& table = open_->tables.emplace_back();
  table.path = group;
  table.parameters = std::ssize(parameters);
  for (const auto& [name, columns] : {std::pair{"parameters", &parameters}, {"measures", &measures}}) {
    const H5::Group holder = require_group(top, name);
    for (const Column& column : *columns)
      table.columns.emplace_back(holder, column, H5::PredType::NATIVE_DOUBLE);
  }
  table.columns.emplace_back(top, Column{"machine"}, H5::PredType::NATIVE_UINT32);
  table.columns.emplace_back(top, Column{"status"}, H5::PredType::NATIVE_INT8);
  return open_->tables.size() - 1;
} catch (const H5::Exception& error) {
  Hdf5Output::fail(open_->shown, error);
}

void ResultsFile::repeat_table(Table table, const GroupPath& group) {
  open_->tables.at(table).repeats.push_back(group);
}

void ResultsFile::append(Table table, const RowBlock& block) try {
  GrowingTable& growing = open_->tables.at(table);
  const std::size_t rows = block.machines.size();
  const auto fits = [&](const Eigen::Ref<const Eigen::MatrixXd>& values, Eigen::Index columns) {
    return values.cols() == columns && (columns == 0 || static_cast<std::size_t>(values.rows()) == rows);
  };
  if (!fits(block.parameters, growing.parameters) || block.status.size() != rows ||
      !fits(block.measures, std::ssize(growing.columns) - growing.parameters - 2)) {
    throw std::logic_error("a block of rows does not fit its table");
  }
  auto column = growing.columns.begin();
  for (const auto* values : {&block.parameters, &block.measures}) {
    for (Eigen::Index i = 0; i < values->cols(); ++i)
      (column++)->append(open_->output, values->col(i).data(), rows);
  }
  column[0].append(open_->output, block.machines.data(), rows);
  column[1].append(open_->output, block.status.data(), rows);
} catch (const H5::Exception& error) {
  Hdf5Output::fail(open_->shown, error);
}

void ResultsFile::rewind(Table table) {
  for (GrowingColumn& column : open_->tables.at(table).columns) column.rewind();
}

void ResultsFile::add_array(const GroupPath& path, const Eigen::Ref<const Eigen::MatrixXd>& values,
                            const std::string& unit) try {
  const Eigen::MatrixXd by_rows = values.transpose();
  const Hdf5Lock lock;
  open_->output.claim(values.size() * sizeof(double));
  const H5::Group group = require_path(open_->output.file(), std::span(path).first(path.size() - 1));
  const hsize_t shape[] = {static_cast<hsize_t>(values.rows()), static_cast<hsize_t>(values.cols())};
  H5::DataSet data =
      create_numbers(group, {path.back(), unit}, H5::PredType::NATIVE_DOUBLE,
                     H5::DataSpace(values.cols() == 1 ? 1 : 2, shape), H5::DSetCreatPropList());
  if (values.size() > 0) data.write(by_rows.data(), H5::PredType::NATIVE_DOUBLE);
  data.close();
} catch (const H5::Exception& error) {
  Hdf5Output::fail(open_->shown, error);
}

void ResultsFile::close() try {
  const Hdf5Lock lock;
  for (GrowingTable& table : open_->tables) {
    for (GrowingColumn& column : table.columns) column.finish(open_->output);
    link_repeats(open_->output.file(), table);
  }
  open_->tables.clear();
  open_->output.close();
} catch (const H5::Exception& error) {
  Hdf5Output::fail(open_->shown, error);
}

}  // namespace uq::store
