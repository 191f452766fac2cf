#include "store/contract/contract.hpp"

// Purging jobs, and the life of blobs.
namespace weir::contract {

TEST_P(StoreContract, PurgingLeavesNothingOfTheJobAndAllOfTheOthers) {
  const Blob blob{7, 4};
  const Job other = report(add_running(ann), "kept");
  JobChange write = change_of(std::nullopt, new_job(ann));
  write.blobs = {blob};
  write.bytes = 4;
  run(store->put_chunk(write.job.id, blob, 0, "data", false, now));
  const Job job = mark_erasing(complete(report(claim(save(write)), "erased")));
  report(other, "later");
  purge(job);

  EXPECT_FALSE(run(load_job(*store, job.id)));
  EXPECT_FALSE(run(store->get_chunk(job.id, blob, 0)));
  EXPECT_EQ(in_index(indexes::due()), Ids{});
  EXPECT_EQ(in_index(indexes::of_user(ann)), Ids{other.id});
  EXPECT_EQ(count(ann, counter::bytes_of_owner(ann)), 9);
  EXPECT_EQ(lines_of(read(ann)), (Texts{"kept", "later"}));
  EXPECT_EQ(read(ann).log.floor, job.extent.head.seq);

  EXPECT_TRUE(run(purge_job(*store, job)));
  EXPECT_EQ(count(ann, counter::bytes_of_owner(ann)), 9);
}

TEST_P(StoreContract, AJobThatIsNotBeingErasedIsNotPurged) {
  const Job job = report(add_running(ann), "kept");
  EXPECT_ANY_THROW(run(purge_job(*store, job)));
  EXPECT_TRUE(run(load_job(*store, job.id)));
  EXPECT_EQ(lines_of(read(ann)), Texts{"kept"});
}

TEST_P(StoreContract, ALargeJobIsPurgedInPartsWithTheFloorRaisedFirst) {
  Job job = add_running(ann);
  run(append_report(*store, append_of(job, std::vector(2000, entry_of(job.id, "line")))));
  job = mark_erasing(reload(job));

  EXPECT_FALSE(run(purge_job(*store, job)));
  EXPECT_EQ(read(ann).log.floor, 2000U);
  reopen();
  EXPECT_EQ(in_index(indexes::due()), Ids{job.id});
  purge(reload(job));
  EXPECT_EQ(lines_of(read(ann)), Texts{});
}

TEST_P(StoreContract, TheFloorNeverFallsAndTheLogOutlivesItsJobs) {
  const Job older = complete(add_running(ann)), newer = complete(add_running(ann));
  purge(mark_erasing(newer));
  purge(mark_erasing(older));
  EXPECT_EQ(read(ann).log.floor, 2U);
  EXPECT_EQ(report(add_running(ann), "next").extent.head, (Cursor{newer.extent.head.epoch, 3}));
}

TEST_P(StoreContract, ChunksComeBackByJobBlobAndIndex) {
  const JobId job = new_job_id(ann);
  const std::string whole(chunk_bytes, 'x');
  const Blob blob{(1ULL << 48) - 1, chunk_bytes + every_byte().size()};
  run(store->put_chunk(job, blob, 1, every_byte(), false, now));
  run(store->put_chunk(job, blob, 0, whole, true, now));
  run(store->put_chunk(job, blob, 0, whole, false, now));

  EXPECT_EQ(run(store->get_chunk(job, blob, 0)), whole);
  EXPECT_EQ(run(store->get_chunk(job, blob, 1)), every_byte());
  EXPECT_FALSE(run(store->get_chunk(job, blob, 2)));
  EXPECT_FALSE(run(store->get_chunk(job, {blob.id - 1, blob.size}, 0)));
  EXPECT_FALSE(run(store->get_chunk(new_job_id(ann), blob, 0)));
}

TEST_P(StoreContract, ABlobLastsOnlyIfAStoredWriteKeepsIt) {
  const Job job = add_running(ann);
  const Blob committed{1, 4}, appended{2, 4}, refused{3, 4}, forgotten{4, 4};
  for (const Blob& blob : {committed, appended, refused, forgotten}) {
    run(store->put_chunk(job.id, blob, 0, "data", false, now));
  }
  JobChange write = change_of(job, job);
  write.blobs = {committed};
  save(write);
  Commit report = weir::commit_of(append_of(job));
  report.jobs.front().blobs = {appended};
  run(store->commit(report));
  report.jobs.front().blobs = {refused};
  report.jobs.front().lease = "stale";
  run(store->commit(report));

  run(store->sweep(now + Store::unkept_blob_life - 1s));
  EXPECT_TRUE(run(store->get_chunk(job.id, forgotten, 0)));
  run(store->sweep(now + Store::unkept_blob_life));
  EXPECT_TRUE(run(store->get_chunk(job.id, committed, 0)));
  EXPECT_TRUE(run(store->get_chunk(job.id, appended, 0)));
  EXPECT_FALSE(run(store->get_chunk(job.id, refused, 0)));
  EXPECT_FALSE(run(store->get_chunk(job.id, forgotten, 0)));
}

TEST_P(StoreContract, RepeatedSweepsFreeABlobOfAnySize) {
  const JobId job = new_job_id(ann);
  const Blob blob{1, 300 * chunk_bytes};
  std::vector<Task<>> writes;
  writes.reserve(blob.chunks());
  for (std::size_t index = 0; index < blob.chunks(); ++index) {
    writes.push_back(store->put_chunk(job, blob, index, "data", false, now));
  }
  run(all(std::move(writes)));
  for (int sweeps = 0; sweeps < 20; ++sweeps) run(store->sweep(now + 1h));
  for (std::size_t index = 0; index < blob.chunks(); ++index)
    ASSERT_FALSE(run(store->get_chunk(job, blob, index)));
}

TEST_P(StoreContract, FindsTheTenantsThatHaveJobsOfAName) {
  const Texts tenants{" x", "a", "a b", "ab", "c", "d", "\u00e9"};
  for (const std::string& tenant : tenants) {
    for (const char* name : {"de", "dee", "dee 2", "deed"}) add(new_job({tenant, name}));
    add(new_job({tenant + "-early", "al"}));
    add(new_job({tenant + "-late", "zed"}));
  }
  add(new_job({"", "dee"}));
  add(new_job({"dee", "ann"}));
  purge(mark_erasing(complete(add_running({"gone", "dee"}))));

  EXPECT_EQ(run(store->tenants_of("dee", 100)), tenants);
  EXPECT_EQ(run(store->tenants_of("dee", 2)), (Texts{" x", "a"}));
  EXPECT_EQ(run(store->tenants_of("d", 100)), Texts{});
}

}  // namespace weir::contract
