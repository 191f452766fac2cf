#include <fmt/format.h>

#include "fleet.hpp"

namespace weir::simulated {
namespace {

class FileRaces : public FleetTest {
 protected:
  FileRaces() {
    weir.declare(R"({"lease_ms":3600000})");
    wait(1s);  // For the fleet's marker.
  }

  static net::ClientRequest sending(std::string method, std::string target, const std::string& bytes) {
    return {std::move(method), std::move(target), {{"Content-Length", std::to_string(bytes.size())}}, bytes};
  }
  static net::ClientRequest output_of(const Attempt& attempt, const std::string& bytes) {
    net::ClientRequest request = sending("PUT", "/v1/jobs/" + attempt.id + "/files/out", bytes);
    request.headers.emplace_back("Weir-Lease", attempt.lease);
    return request;
  }
  static net::ClientRequest submit_of(const std::string& upload) {
    return {"POST",
            "/v1/jobs",
            {},
            fmt::format(R"({{"type":"demo","user":"ann","files":{{"in":"{}"}}}})", upload)};
  }
  Reply upload() { return weir.call(sending("POST", "/v1/files?user=ann", "bytes")); }

  // The next commit that writes a job is so long on its way.
  void delay_job_commit(Duration span) {
    tampering.before_call = [span](const StoreCall& call) mutable {
      return call.commit != nullptr && !call.commit->jobs.empty() ? std::exchange(span, 0s) : 0s;
    };
  }
  // Begins the call, does the other thing meanwhile, and gives the call's reply.
  Reply call_around(net::ClientRequest request, const std::function<void()>& meanwhile) {
    Outcome<Reply> reply;
    request.timeout = 1h;
    begin(reply.capture(weir.begin_call(std::move(request))));
    wait(100ms);
    meanwhile();
    finish();
    return reply.take();
  }

  const Api weir = start_remote("a", {"files.upload_ttl=5s"});
};

TEST_F(FileRaces, ASubmitThatLandsAfterItsUploadWasRemovedMakesNoJob) {
  const std::string id = upload()["id"].text();
  delay_job_commit(20s);
  const Reply reply = call_around(submit_of(id), [&] {
    wait(18s);
    EXPECT_EQ(files.count(), 0);
  });
  EXPECT_EQ(reply["code"], "unknown_upload");
  EXPECT_THAT(database.snapshot().jobs, IsEmpty());
}

TEST_F(FileRaces, OnlyOneOfTwoSubmitsTakesAnUpload) {
  const std::string id = upload()["id"].text();
  delay_job_commit(1s);
  const Reply slower = call_around(submit_of(id), [&] { EXPECT_EQ(weir.call(submit_of(id)).status, 201); });
  EXPECT_EQ(slower["code"], "unknown_upload");
  wait(30s);
  EXPECT_EQ(files.count(), 1);
}

TEST_F(FileRaces, ARepeatThatMeetsABusyStoreIsNotToldThatItsUploadHasGone) {
  net::ClientRequest submit = submit_of(upload()["id"].text());
  submit.headers.emplace_back("Idempotency-Key", "k");
  const std::string id = weir.call(submit)["id"].text();
  for (int busy_call = 1; busy_call <= 8; ++busy_call) {
    tampering.before_call = [left = busy_call](const StoreCall& /*call*/) mutable {
      if (--left == 0) throw store_problem("store_busy", "too many calls are waiting");
      return 0s;
    };
    const Reply repeat = weir.call(submit);
    EXPECT_TRUE(repeat.status == 503 || repeat["id"] == id) << repeat.raw;
  }
}

TEST_F(FileRaces, AnOutputThatWasRemovedOnItsWayIsAskedForAgain) {
  const Attempt attempt = weir.begin();
  delay_job_commit(25s);
  EXPECT_EQ(call_around(output_of(attempt, "bytes"), [] {}).status, 503);
  EXPECT_THAT(weir.job(attempt.id)["files"].items(), IsEmpty());
  EXPECT_EQ(weir.call(output_of(attempt, "bytes")).status, 200);
}

TEST_F(FileRaces, AReplacedFileIsRemovedThoughNeitherUploadCouldBeReleased) {
  const Attempt attempt = weir.begin();
  tampering.before_call = [](const StoreCall& call) {
    if (call.name == "erase_document")
      throw store_problem("store_unavailable", "the store cannot be reached");
    return 0s;
  };
  for (const char* bytes : {"first", "second"}) EXPECT_EQ(weir.call(output_of(attempt, bytes)).status, 200);
  tampering.before_call = nullptr;
  wait(12s);
  EXPECT_EQ(files.count(), 1);
}

TEST_F(FileRaces, AnUploadThatOutlivesItsNoteIsStillRemoved) {
  upload();
  // The two are written apart, by a clock that may be set back in between.
  memory::Tables tables = database.snapshot();
  std::string& note = tables.documents.at("loose_files").begin()->second.value;
  note = json::edited(note, {{"due", json::quote(format_time(wall_now()))}});
  database.restore(std::move(tables));
  wait(30s);
  EXPECT_EQ(files.count(), 0);
}

TEST_F(FileRaces, AWriteThatLandsAfterItsTimeoutIsRemoved) {
  files.late_writes.emplace();
  EXPECT_EQ(upload()["code"], "files_unavailable");
  wait(3s);
  files.bytes.merge(*std::exchange(files.late_writes, std::nullopt));
  ASSERT_EQ(files.count(), 1);
  wait(30s);
  EXPECT_EQ(files.count(), 0);
}

TEST_F(FileRaces, AFileThatGoesDuringItsDownloadIsNotCalledLost) {
  const Attempt attempt = weir.begin();
  const std::string path = "/v1/jobs/" + attempt.id;
  const auto download_around = [&](const net::ClientRequest& other) {
    files.open_delay = 3s;
    return call_around({.target = path + "/files/out"}, [&] {
      files.open_delay = 0s;
      EXPECT_EQ(weir.call(other).status / 100, 2);
    });
  };
  weir.call(output_of(attempt, "first"));
  EXPECT_EQ(download_around(output_of(attempt, "second")).status, 503);
  EXPECT_EQ(download_around({"DELETE", path}).status, 404);
}

}  // namespace
}  // namespace weir::simulated
