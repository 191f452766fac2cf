# These need an upstream server's prompts, resources or completion, which job types alone do not provide.
"2025-11-25":
  - completion-complete
  - prompts-get-embedded-resource
  - prompts-get-simple
  - prompts-get-with-args
  - prompts-get-with-image
  - prompts-list
  - resources-read-binary
  - resources-read-text
  - resources-templates-read
"2026-07-28":
  - caching
  - completion-complete
  - input-required-result-non-tool-request
  - prompts-get-embedded-resource
  - prompts-get-simple
  - prompts-get-with-args
  - prompts-get-with-image
  - prompts-list
  - resources-read-binary
  - resources-read-text
  - resources-templates-read
