// The commands that prepare a saved model for use elsewhere: export and distill.
#include <kmlp/io/c_header.hpp>
#include <kmlp/io/libsvm_model.hpp>
#include <kmlp/selection/distill.hpp>

#include "commands.hpp"
#include "data.hpp"
#include "describe.hpp"
#include "notes.hpp"

namespace cli {
namespace {

using namespace kmlp;

/// What a format cannot hold is a fault of the model. Only a missing range file is one of the
/// command line.
void write_export(const Settings& settings, std::initializer_list<std::string> files,
                  const std::function<void()>& write) try {
  uninterrupted(files, write);
} catch (const InvalidParameter& error) {
  if (std::string_view(error.what()).ends_with("range file; name one"))
    throw InvalidParameter(error.what(), " with --range");
  throw FileError(settings.model_file, ": ", error.what());
}

Json export_to_libsvm(const AnyModel& model, const Settings& settings) {
  write_export(settings, {settings.libsvm, settings.range},
               [&] { export_libsvm(model, settings.libsvm, settings.range); });
  if (model.schema().width() > std::ssize(model.schema().columns)) {
    note(settings,
         "the exported model takes each column of text as one 0/1 feature for each category, in "
         "sorted order");
  }
  Json result{{"saved_to", settings.libsvm}};
  if (!settings.range.empty()) result["range"] = settings.range;
  return result;
}

Json export_to_c(const AnyModel& model, const Settings& settings) {
  write_export(settings, {settings.c_header}, [&] { export_c(model, settings.c_header); });
  if (model.has_intervals() || model.has_standard_deviations())
    note(settings, "the header gives the predictions alone, without their uncertainty");
  return {{"saved_to", settings.c_header}};
}

Dataset dense_rows_for(const AnyModel& model, const std::string& path, const Settings& settings) {
  constexpr Index most_features = 5000;
  Rows rows =
      read_data_for({model.schema(), model.feature_count(), model.summary().takes_any_width},
                    open_data(path), settings);
  if (rows.width() > most_features) {
    throw InvalidData("the data has ", rows.width(), " features, and distill takes at most ",
                      most_features);
  }
  if (rows.sparse) rows.table.features = RowMatrix<double>(*rows.sparse);
  note_unseen_labels(model, rows.table, settings);
  return std::move(rows.table);
}

}  // namespace

Exit export_model(const Settings& settings) {
  if (settings.libsvm.empty() && settings.c_header.empty())
    throw InvalidParameter("export needs --c-header FILE or --libsvm FILE");
  const AnyModel model = load_model(settings);
  print_result(
      settings.libsvm.empty() ? export_to_c(model, settings) : export_to_libsvm(model, settings),
      settings);
  return success;
}

Exit distill_model(const Settings& settings) {
  const AnyModel teacher = load_model(settings);
  if (!teacher.schema().text.empty())
    throw InvalidParameter("distill takes a model of columns, but this one reads text");
  const Dataset data = dense_rows_for(teacher, settings.data, settings);
  std::optional<Dataset> test;
  if (!settings.test.empty()) test = dense_rows_for(teacher, settings.test, settings);

  DistillationBudget budget{.generated_rows = settings.generated_rows,
                            .epochs = settings.student_epochs,
                            .seed = settings.seed,
                            .threads = settings.threads};
  budget.hidden_units = settings.student_units.value_or(budget.hidden_units);
  const Stopwatch watch;
  auto [student, loss] = distill(teacher, data, budget, ProgressLine(settings).control());
  Json result{{"kernel", student.summary().kernel},
              {"hidden_units", budget.hidden_units},
              {"fit_seconds", watch.seconds()}};
  if (test) loss = distillation_loss(teacher, student, *test);
  result.update(
      {{"scored_on", test ? "test rows" : "training rows"}, {"agreement", loss.agreement}});
  const auto add = [&](const char* key, const AnyModel& model, std::optional<double> score,
                       double seconds) {
    if (score) result[key][loss.metric] = *score;
    result[key].update({{"predict_seconds", seconds}, {"file_bytes", to_bytes(model).size()}});
  };
  result["teacher"] = result["student"] = Json::object();
  add("teacher", teacher, loss.teacher_score, loss.teacher_seconds);
  add("student", student, loss.student_score, loss.student_seconds);
  if (!test)
    note(settings,
         "these rows flatter a teacher that was trained on them; give new ones with --test");
  if (teacher.has_intervals() || teacher.has_standard_deviations())
    note(settings, "the student gives the predictions alone, without their uncertainty");
  if (!settings.out.empty()) {
    const std::string bytes = to_bytes(student);
    uninterrupted({settings.out}, [&] { replace_file(settings.out, bytes); });
    result["saved_to"] = settings.out;
  }
  print_result(result, settings);
  if (student.report().status != FitStatus::time_limit) return success;
  print_message("error", "the time limit cut the student's training short; raise --time-limit");
  return not_converged;
}

}  // namespace cli
