// The library as Python sees it. The package around this module gives it the shape that users know.
#include <nanobind/nanobind.h>
#include <pthread.h>

#include <csignal>

#include "cli/command.hpp"
#include "cli/progress.hpp"
#include "commands/keys.hpp"
#include "dsverify/dsverify.hpp"

namespace nb = nanobind;

namespace dsverify::python {
namespace {

std::string text_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }
nb::bytes bytes_of(std::string_view text) { return nb::bytes(text.data(), text.size()); }

template <class Work>
auto without_gil(const Work& work) {
  const nb::gil_scoped_release released;
  return work();
}

// Python's handlers do not restart a system call, so one on our threads could look like a read error.
void leave_signals_to_other_threads() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&signals, fault);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

// A file or a record with its digest or its code, which has to outlast the callback that was given it.
struct Named {
  Named(const auto& item, std::string_view its_remark)
      : path(item.path), key(item.key), database(item.database), remark(its_remark) {}

  nb::tuple to_python() const {
    return nb::make_tuple(bytes_of(path), key ? nb::object(bytes_of(*key)) : nb::none(),
                          database.empty() ? nb::none() : nb::object(bytes_of(database)), remark.c_str());
  }

  std::string path;
  std::optional<std::string> key;
  std::string database;
  std::string remark;
};

nb::list list_of(const std::vector<Named>& items) {
  nb::list list;
  for (const Named& item : items) list.append(item.to_python());
  return list;
}

std::vector<std::string> texts_of(const nb::list& list) {
  std::vector<std::string> texts;
  for (const nb::handle item : list) texts.push_back(text_of(nb::cast<nb::bytes>(item)));
  return texts;
}

nb::tuple execute(const nb::list& words, bool lists_bad, Monitor& monitor) {
  std::vector<Named> bad;
  std::string files;  // each followed by a NUL
  cli::Observers observers{.on_file = [&](std::string_view path) { files.append(path).push_back('\0'); }};
  if (lists_bad)
    observers.on_bad_item = [&](const BadItem& item) { bad.emplace_back(item, code(item.cause)); };
  const cli::Captured done =
      without_gil([&, texts = texts_of(words)] { return cli::execute_captured(texts, monitor, observers); });
  return nb::make_tuple(done.exit_code, bytes_of(done.out), bytes_of(done.err), list_of(bad),
                        bytes_of(files));
}

nb::object find_absent_key(const nb::bytes& file, const nb::list& keys, Monitor& monitor) {
  const std::optional<std::string> absent = without_gil([&, path = text_of(file), texts = texts_of(keys)] {
    return commands::find_absent_key(path, texts, monitor);
  });
  return absent ? nb::object(bytes_of(*absent)) : nb::none();
}

nb::list list_items(const nb::bytes& target, bool records, Monitor& monitor) {
  std::vector<Named> found;
  const auto keep = [&](const ListedItem& item) {
    if (monitor.cancel) throw Cancelled();
    found.emplace_back(item, item.sha256);
  };
  Report report = without_gil([&, path = text_of(target)] { return list(path, {.records = records}, keep); });
  if (report.verdict != Verdict::kOk) throw DatasetError(std::move(report));
  return list_of(found);
}

void open_reader(Reader* place, const nb::bytes& dataset, const nb::bytes& manifest, bool no_manifest,
                 const nb::bytes& expect_id, const nb::bytes& database, Monitor& monitor) {
  const ReaderOptions options{text_of(manifest), no_manifest, text_of(expect_id), text_of(database),
                              &monitor};
  without_gil([&, path = text_of(dataset)] { return std::construct_at(place, path, options); });
}

nb::object public_name(const char* name) { return nb::module_::import_("dsverify").attr(name); }

void set_error(const nb::object& error) { PyErr_SetObject(error.type().ptr(), error.ptr()); }

nb::object read_value(const Reader& reader, const nb::bytes& key) {
  try {
    const auto value = without_gil([&, wanted = text_of(key)] { return reader.read(wanted); });
    return value ? nb::object(bytes_of(*value)) : nb::none();
  } catch (const DamagedRecord& damage) {
    set_error(public_name("DamagedRecord")(damage.what(), key));
    throw nb::python_error();
  }
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const UsageError& error) {
    set_error(public_name("UsageError")(error.what()));
  } catch (const DatasetError& error) {
    const nb::object fields = nb::module_::import_("json").attr("loads")(bytes_of(to_json(error.report)));
    set_error(public_name("DatasetError")(public_name("Report")(fields)));
  } catch (const std::system_error& error) {
    set_error(nb::borrow(PyExc_OSError)(error.code().value(), printable(error.what()).c_str()));
  }
}

void define(nb::module_& module) {
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.attr("version") = std::string(version()).c_str();
  module.def("leave_signals_to_other_threads", leave_signals_to_other_threads);
  module.def("execute", execute);
  module.def("find_absent_key", find_absent_key);
  module.def("list_items", list_items);
  module.def("progress_line", [](uint64_t done, uint64_t planned, double seconds, size_t columns) {
    return nb::str(cli::progress_line(done, planned, seconds, columns).c_str());
  });

  nb::class_<Monitor>(module, "Monitor")
      .def(nb::init<>())
      .def_prop_ro("bytes_read", [](const Monitor& monitor) { return monitor.bytes_read.load(); })
      .def_prop_ro("bytes_planned", [](const Monitor& monitor) { return monitor.bytes_planned.load(); })
      .def("cancel", [](Monitor& monitor) { monitor.cancel = true; });

  nb::class_<Reader>(module, "Reader")
      .def("__init__", open_reader)
      .def_prop_ro("version", [](const Reader& reader) { return nb::str(reader.version().c_str()); })
      .def("size", [](const Reader& reader) { return without_gil([&] { return reader.size(); }); })
      .def("key_at",
           [](const Reader& reader, uint64_t position) {
             return bytes_of(without_gil([&] { return reader.key_at(position); }));
           })
      .def("contains",
           [](const Reader& reader, const nb::bytes& key) {
             return without_gil([&, wanted = text_of(key)] { return reader.contains(wanted); });
           })
      .def("read", read_value);
}

}  // namespace
}  // namespace dsverify::python

// NOLINTNEXTLINE: the macro's expansion is nanobind's.
NB_MODULE(_native, module) { dsverify::python::define(module); }
