#pragma once

// SQLite writes each page of a commit to its write-ahead log with two system calls, one for the frame's
// header and one for the page. This layer over its usual file system joins them into writes of 64 KiB.
namespace weir::sqlite {

// The name to open a connection with.
const char* gathering_vfs();

// Writes are joined only while one of these lives on their thread, which must be for one COMMIT to one
// database. Frames that a larger transaction spills before then may be rolled back, and must not be written
// after the lock has gone.
class FrameGathering {
 public:
  FrameGathering();
  FrameGathering(const FrameGathering&) = delete;
  ~FrameGathering();
};

}  // namespace weir::sqlite
