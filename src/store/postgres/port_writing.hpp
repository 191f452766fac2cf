#pragma once

#include "store/postgres/job_rows.hpp"
#include "store/postgres/lists.hpp"
#include "store/postgres/registers.hpp"
#include "store/transfer.hpp"

namespace weir::postgres {

// One call of Port::write(), in the two steps of a Batch. It does no I/O itself.
class Import {
 public:
  explicit Import(std::span<const transfer::Row> rows) : rows_{rows} {}

  void look_up(Pipeline& pipeline);
  // Once the lookups have been answered. `schema` is quoted.
  void store(Pipeline& pipeline, std::string_view schema);

 private:
  void add(const transfer::LogRow& row);
  void add(const transfer::JobRow& row);
  void add(const transfer::EntryRow& row);
  void add(const transfer::AttachmentRow& row);
  void add(const transfer::ChunkRow& row);
  void add(const transfer::DocumentRow& row);
  void add(const transfer::IndexRow& row);
  void add(const transfer::CounterRow& row);
  void add(const transfer::QueueRow& row);

  std::span<const transfer::Row> rows_;
  JobRows jobs_;
  Registers registers_;
  Decoded<Totals> totals_{registers_};
  Decoded<Group> groups_{registers_};
  MemberColumns members_;
  Columns<Bytes, Bytes, Int, Int, Int, bool, Int, Bytes, Bytes> entries_;
  Columns<Bytes, Bytes, Bytes> attachments_;
  Statements others_;
  std::int64_t last_turn_ = 0;
};

}  // namespace weir::postgres
