#include <algorithm>

#include "store/contract/contract.hpp"

// Reading logs, and how their epochs tell of lost writes.
namespace weir::contract {

TEST_P(StoreContract, AUsersEventsHaveOneOrderAcrossTheirJobs) {
  const Job first = add_running(ann), second = add_running(ann);
  report(first, "a", 2);
  report(add_running(bob), "not hers");
  report(second, "b", 3);
  report(first, every_byte());

  const Page page = read(ann);
  ASSERT_EQ(page.log.epochs.size(), 1U);
  const std::uint64_t epoch = page.log.epochs.front().id;
  EXPECT_NE(epoch, 0U);
  EXPECT_EQ(page.log, (LogBounds{6, 0, {{epoch, 0}}}));
  EXPECT_EQ(page.entries, (std::vector<Entry>{{first.id, 2, "a", false, {epoch, 1}},
                                              {second.id, 3, "b", false, {epoch, 3}},
                                              {first.id, 1, every_byte(), false, {epoch, 6}}}));
  EXPECT_EQ(read(first).entries, (std::vector{page.entries[0], page.entries[2]}));
  EXPECT_EQ(read(second).log, page.log);
  EXPECT_EQ(reload(second).extent, (Extent{{epoch, 2}, {epoch, 5}, 1}));
}

TEST_P(StoreContract, ACommitSaysWhereItsEntriesLie) {
  const Cursor before = report(add_running(ann), "earlier", 4).extent.head;
  JobChange write = change_of(std::nullopt, new_job(ann));
  write.entries = {entry_of(write.job.id, "queued"), entry_of(write.job.id, "started", 2)};
  const Extent extent = extent_after(write, run(send(write)).jobs.at(0));
  EXPECT_EQ(extent, (Extent{before, {before.epoch, 7}}));

  const Job job = reload(write.job);
  EXPECT_EQ(job.extent, extent);
  EXPECT_EQ(extent_after({}, run(send(change_of(job, job))).jobs.at(0)), extent);
}

TEST_P(StoreContract, AReadBeginsWithTheEntryThatHoldsTheNextEvent) {
  const Job job = report(report(add_running(ann), "1 to 3", 3), "4");
  const std::map<std::uint64_t, Texts> expected{{2, {"1 to 3", "4"}}, {3, {"4"}}, {4, {}}, {1ULL << 52, {}}};
  for (const auto& [after, lines] : expected) {
    EXPECT_EQ(lines_of(read(ann, after)), lines) << "after " << after;
    EXPECT_EQ(lines_of(read(job, after)), lines) << "after " << after;
  }
}

TEST_P(StoreContract, AJobIsReadFromAnyCursorHoweverItsEntriesCame) {
  const Job job = add_running(ann), other = add_running(ann);
  for (const int entries : {1, 1, 5, 1, 1, 7, 8, 9, 1}) {
    report(other, "between\n");
    run(append_report(*store, append_of(job, std::vector(entries, entry_of(job.id, "line\n")))));
    for (std::uint64_t after = 0; after <= reload(job).extent.head.seq; ++after) {
      Page of_user = read(ann, after);
      std::erase_if(of_user.entries, [&](const Entry& entry) { return entry.job != job.id; });
      ASSERT_EQ(events_of(read(job, after).entries), events_of(of_user.entries)) << "after " << after;
    }
  }
  EXPECT_EQ(events_of(read(job).entries).size(), 34U);
}

TEST_P(StoreContract, AReadWithoutACursorGivesAllButEntries) {
  const Job job = report_progress(report(add_running(ann), "line"), "half");
  for (const auto& id : {std::optional<JobId>{}, std::optional{job.id}}) {
    const Page page = run(store->read({.user = ann, .job = id, .max_bytes = 100}));
    EXPECT_TRUE(page.entries.empty());
    EXPECT_FALSE(page.more);
    EXPECT_EQ(page.log.head, 1U);
    EXPECT_EQ(page.progress.size(), 1U);
  }
}

TEST_P(StoreContract, AReadKeepsToItsBudgetButAlwaysGivesOneEntry) {
  const Job job = add_running(ann);
  run(append_report(*store, append_of(job, {entry_of(job.id, "1234"), entry_of(job.id, "5678")})));
  report(job, "90");
  const std::map<std::size_t, std::size_t> entries_by_budget{{0, 1}, {7, 1}, {8, 2}, {9, 2}, {10, 3}};
  for (const auto& id : {std::optional<JobId>{}, std::optional{job.id}}) {
    for (const auto& [budget, entries] : entries_by_budget) {
      const Page page = run(store->read({.user = ann, .job = id, .after = 0, .max_bytes = budget}));
      EXPECT_EQ(page.entries.size(), entries) << "within " << budget;
      EXPECT_EQ(page.more, entries < 3) << "within " << budget;
    }
  }
}

TEST_P(StoreContract, PagingThroughALongLogGivesEachEntryOnce) {
  const Job job = add_running(ann);
  Texts written;
  Append append = append_of(job);
  while (written.size() < 1500)
    append.entries.push_back(entry_of(job.id, written.emplace_back(std::to_string(written.size()))));
  run(append_report(*store, append));

  for (const auto& id : {std::optional<JobId>{}, std::optional{job.id}}) {
    Texts found;
    for (bool more = true; more && found.size() <= written.size();) {
      const Page page = run(store->read({.user = ann, .job = id, .after = found.size(), .max_bytes = 2000}));
      ASSERT_FALSE(page.entries.empty());
      std::ranges::move(lines_of(page), std::back_inserter(found));
      more = page.more;
    }
    EXPECT_EQ(found, written);
  }
}

TEST_P(StoreContract, AReadSaysWhetherTheJobIsMissingUnfinishedOrEnded) {
  using enum Page::JobState;
  Job job = report_progress(report(add_running(ann), "line"), "half");
  Job anothers = job;
  anothers.user = report(add_running(bob), "his").user;
  for (const Job& absent : {new_job(ann), anothers}) {
    const Page page = read(absent);
    EXPECT_EQ(page.job, missing);
    EXPECT_TRUE(page.entries.empty() && page.progress.empty());
  }
  EXPECT_EQ(read(job).job, unfinished);
  job = complete(job);
  EXPECT_EQ(read(job).job, ended);
  job = mark_erasing(job);
  EXPECT_EQ(read(job).job, missing);
  EXPECT_TRUE(read(job).entries.empty());
}

TEST_P(StoreContract, AReadGivesTheNewestProgressOfUnfinishedJobs) {
  const Job first = report_progress(report_progress(add_running(ann), "old"), every_byte());
  const Job second = report_progress(add_running(ann), "second");
  add_running(ann);
  complete(report_progress(add_running(ann), "ended"));
  mark_erasing(report_progress(add_running(ann), "erasing"));
  change(report_progress(add_running(ann), "voided"), [](Job& next) { next.activity.progress.clear(); });

  const std::vector<StoredProgress> expected{{first.id, 2, every_byte()}, {second.id, 1, "second"}};
  EXPECT_TRUE(std::ranges::is_permutation(read(ann).progress, expected));
  EXPECT_EQ(read(first).progress, std::vector{expected.front()});
}

TEST_P(StoreContract, AFinalEntryCarriesTheProgressAtTheEnd) {
  const Job job = complete(report(report_progress(add_running(ann), "most"), "line"));
  const Page page = read(job);
  ASSERT_EQ(page.entries.size(), 2U);
  EXPECT_FALSE(page.entries.front().last_progress);
  EXPECT_TRUE(page.entries.back().final);
  EXPECT_EQ(page.entries.back().last_progress, (StoredProgress{job.id, 1, "most"}));
  EXPECT_TRUE(page.progress.empty());
  EXPECT_EQ(read(ann).entries, page.entries);
  EXPECT_FALSE(read(complete(add_running(ann))).entries.back().last_progress);
}

TEST_P(StoreContract, AFinalEntryCarriesProgressThatCameWithIt) {
  const Job job = report_progress(add_running(ann), "most");
  const auto end = [](Job& next) {
    next.status = Status::completed;
    next.activity.progress = "all";
    next.activity.progress_version = ++next.activity.reports;
  };
  change(job, end, {{.job = job.id, .count = 1, .lines = "completed", .final = true}});
  EXPECT_EQ(read(job).entries.at(0).last_progress, (StoredProgress{job.id, 2, "all"}));
}

TEST_P(StoreContract, OnlyTheNewestAnnouncementsStayAndTheyRaiseNoFloor) {
  const Job job = report(add_running(ann), "the job's");
  for (std::size_t index = 0; index < Store::max_user_entries + 2; ++index) {
    run(store->announce(ann, entry_of("", std::to_string(index))));
  }
  const Page page = read(ann);
  ASSERT_EQ(page.entries.size(), Store::max_user_entries + 1);
  EXPECT_EQ(page.entries[1], (Entry{"", 1, "2", false, {job.extent.head.epoch, 4}}));
  EXPECT_EQ(page.log.floor, 0U);
  EXPECT_EQ(lines_of(read(job)), Texts{"the job's"});

  run(store->announce(bob, entry_of("", "his")));
  run(store->purge_announcements(ann));
  run(store->purge_announcements(cat));
  EXPECT_EQ(lines_of(read(ann)), Texts{"the job's"});
  EXPECT_EQ(read(ann).log, page.log);
  EXPECT_EQ(lines_of(read(bob)), Texts{"his"});
}

TEST_P(StoreContract, ReopeningLosesNoEventAndBreaksNoCursor) {
  const Job job = report(add_running(ann), "before");
  reopen();
  report(job, "after");
  const Page page = read(job);
  EXPECT_EQ(lines_of(page), (Texts{"before", "after"}));
  EXPECT_EQ(page.entries.front().first, job.extent.head);
  EXPECT_FALSE(locate(job.extent.head, page.log).lost);
  EXPECT_FALSE(locate(job.extent.cursor, page.log).lost);
}

TEST_P(StoreContract, ACursorPastLostWritesIsToldEvenOnceItsNumberIsReused) {
  const Job job = report(add_running(ann), "kept");
  close();
  engine->snapshot();
  open();
  const Cursor doomed = report(job, "lost").extent.head;
  close();
  engine->roll_back();
  open();
  EXPECT_TRUE(locate(doomed, read(ann).log).lost);

  const Cursor reused = report(job, "new").extent.head;
  report(job, "newer");
  const Page page = read(ann);
  EXPECT_EQ(lines_of(page), (Texts{"kept", "new", "newer"}));
  EXPECT_EQ(reused.seq, doomed.seq);
  EXPECT_EQ(page.log.epochs.back(), (Epoch{reused.epoch, 1}));
  EXPECT_EQ(page.entries.front().first, job.extent.head);
  EXPECT_TRUE(locate(doomed, page.log).lost);
  EXPECT_FALSE(locate(job.extent.head, page.log).lost);
}

TEST_P(StoreContract, AJobsCursorLiesInTheEpochOfItsFirstEvent) {
  report(add_running(ann), "old");
  close();
  engine->snapshot();
  engine->roll_back();
  open();
  const Job job = report(add_running(ann), "new");
  EXPECT_EQ(job.extent.cursor, (Cursor{job.extent.head.epoch, 1}));
}

}  // namespace weir::contract
