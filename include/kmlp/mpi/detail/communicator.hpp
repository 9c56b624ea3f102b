#pragma once
#include <mpi.h>

#include <array>
#include <cstdint>
#include <kmlp/core/error.hpp>
#include <kmlp/detail/util/ranks.hpp>
#include <limits>
#include <optional>
#include <string>
#include <vector>

namespace kmlp::detail {

/// The ranks of an MPI communicator. Every exchange begins with a roll call, which a rank that has
/// failed answers with its error, so that no rank is left waiting for it.
class Communicator final : public Ranks {
 public:
  /// Runs `job(ranks)`. If it throws on one rank, it throws on all.
  static auto run(MPI_Comm communicator, const auto& job) {
    const Communicator ranks(communicator);
    try {
      auto result = job(ranks);
      ranks.roll_call(Step::finish, 0);
      return result;
    } catch (...) {
      ranks.announce_current_exception();
      throw;
    }
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }

  [[nodiscard]] std::vector<std::string> gather(const std::string& bytes) const override {
    std::vector<int> counts;
    std::vector<int> starts{0};
    for (const Answer& answer : roll_call(Step::gather, std::ssize(bytes))) {
      counts.push_back(narrowed(answer.size));
      starts.push_back(narrowed(starts.back() + answer.size));
    }
    std::string all(static_cast<std::size_t>(starts.back()), '\0');
    check(MPI_Allgatherv(bytes.data(), counts[rank_], MPI_BYTE, all.data(), counts.data(),
                         starts.data(), MPI_BYTE, communicator_));
    std::vector<std::string> parts;
    parts.reserve(counts.size());
    for (int rank = 0; rank < size_; ++rank)
      parts.push_back(all.substr(starts[rank], counts[rank]));
    return parts;
  }

  /// MPI_Allreduce need not give every rank the same bits.
  void sum(std::span<double> values) const override {
    roll_call(Step::sum, std::ssize(values));
    const int count = narrowed(std::ssize(values));
    check(MPI_Reduce(rank_ == 0 ? MPI_IN_PLACE : values.data(),
                     rank_ == 0 ? values.data() : nullptr, count, MPI_DOUBLE, MPI_SUM, 0,
                     communicator_));
    check(MPI_Bcast(values.data(), count, MPI_DOUBLE, 0, communicator_));
  }

 private:
  enum class Step : std::int64_t { gather, sum, finish, failure };

  struct Answer {
    Step step;
    std::int64_t size;
  };

  explicit Communicator(MPI_Comm communicator) : communicator_(communicator) {
    int is_ready = 0;
    MPI_Initialized(&is_ready);
    if (is_ready == 0) throw Error("MPI is not running; call MPI_Init_thread first");
    int is_finalized = 0;
    MPI_Finalized(&is_finalized);
    if (is_finalized != 0) throw Error("MPI is no longer running; call MPI_Finalize last");
    if (communicator == MPI_COMM_NULL) {
      throw InvalidParameter(
          "the communicator is MPI_COMM_NULL; call only on the ranks that belong to one");
    }
    check(MPI_Comm_rank(communicator, &rank_));
    check(MPI_Comm_size(communicator, &size_));
  }

  void check(int code) const {
    if (code == MPI_SUCCESS) return;
    has_ended_ = true;
    throw Error(concat("MPI failed with the code ", code));
  }

  /// All ranks see the same size, and so fail together.
  [[nodiscard]] int narrowed(std::int64_t size) const {
    if (size <= std::numeric_limits<int>::max()) return static_cast<int>(size);
    has_ended_ = true;
    throw OutOfMemory("a message of ", size, " items is too long for MPI");
  }

  /// Throws the error of the first rank that failed. `failure` is its kind, and then its message.
  std::vector<Answer> roll_call(Step step, std::int64_t size,  // NOLINT(*-nodiscard)
                                std::string failure = {}) const {
    const Answer own{step, size};
    std::vector<Answer> answers(static_cast<std::size_t>(size_));
    check(MPI_Allgather(&own, 2, MPI_INT64_T, answers.data(), 2, MPI_INT64_T, communicator_));
    for (int rank = 0; rank < size_; ++rank) {
      if (answers[rank].step != Step::failure) continue;
      has_ended_ = true;
      failure.resize(static_cast<std::size_t>(answers[rank].size));
      check(MPI_Bcast(failure.data(), narrowed(answers[rank].size), MPI_BYTE, rank, communicator_));
      if (rank == rank_) return answers;
      Errors::raise(failure[0], concat("rank ", rank, ": ", failure.substr(1)));
    }
    for (const Answer& answer : answers) {
      if (answer.step == step && (step != Step::sum || answer.size == size)) continue;
      has_ended_ = true;
      throw InvalidParameter("the ranks are out of step; give all the same call and options");
    }
    return answers;
  }

  /// Tells the other ranks of the exception that is being handled.
  void announce_current_exception() const {
    constexpr int plain_error = 0;
    try {
      throw;
    } catch (const Error& error) {
      announce(Errors::kind_of(error), error.what());
    } catch (const std::exception& error) {
      announce(plain_error, error.what());
    } catch (...) {
      announce(plain_error, "an exception of unknown type");
    }
  }

  void announce(int kind, std::string_view message) const {
    if (has_ended_) return;
    std::string failure(1, static_cast<char>(kind));
    failure += message;
    roll_call(Step::failure, std::ssize(failure), failure);
  }

  MPI_Comm communicator_;
  int rank_ = 0;
  int size_ = 1;
  mutable bool has_ended_ = false;  ///< All ranks know of an error.
};

}  // namespace kmlp::detail
