# promtool test rules alerts.test.yml
# A series has one value a minute.
rule_files: [alerts.yml]

tests:
  - name: WeirStreamsSpike fires at four times the mean
    interval: 1m
    input_series:
      - { series: 'weir_streams_active{job="weir", instance="a"}', values: 200x60 800x10 }
    alert_rule_test:
      - alertname: WeirStreamsSpike
        eval_time: 65m
        exp_alerts:
          - exp_labels: { job: weir, severity: warning }
            exp_annotations:
              summary: Open streams are at over three times their recent mean
              runbook: docs/runbook.md#weirstreamsspike

  - name: WeirStreamsSpike stays quiet at twice the mean
    interval: 1m
    input_series:
      - { series: 'weir_streams_active{job="weir", instance="a"}', values: 200x60 400x10 }
    alert_rule_test: [{ alertname: WeirStreamsSpike, eval_time: 65m, exp_alerts: [] }]

  - name: WeirStreamsSpike stays quiet for a handful of streams
    interval: 1m
    input_series:
      - { series: 'weir_streams_active{job="weir", instance="a"}', values: 2x60 40x10 }
    alert_rule_test: [{ alertname: WeirStreamsSpike, eval_time: 65m, exp_alerts: [] }]

  - name: WeirStreamsDrop fires when most streams go
    interval: 1m
    input_series:
      - { series: 'weir_streams_active{job="weir", instance="a"}', values: 1000x30 200x10 }
    alert_rule_test:
      - alertname: WeirStreamsDrop
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: weir, severity: warning }
            exp_annotations:
              summary: Open streams are at under half their recent mean
              runbook: docs/runbook.md#weirstreamsdrop

  - name: WeirStreamsDrop stays quiet when they move to another replica
    interval: 1m
    input_series:
      - { series: 'weir_streams_active{job="weir", instance="a"}', values: 1000x30 200x10 }
      - { series: 'weir_streams_active{job="weir", instance="b"}', values: 0x30 800x10 }
    alert_rule_test: [{ alertname: WeirStreamsDrop, eval_time: 35m, exp_alerts: [] }]

  - name: WeirAbnormalDisconnects fires when a fifth end in errors
    interval: 1m
    input_series:
      - { series: 'weir_streams_closed_total{job="weir", instance="a", reason="done"}', values: 0+80x15 }
      - { series: 'weir_streams_closed_total{job="weir", instance="a", reason="error"}', values: 0+20x15 }
    alert_rule_test:
      - alertname: WeirAbnormalDisconnects
        eval_time: 15m
        exp_alerts:
          - exp_labels: { job: weir, severity: warning }
            exp_annotations:
              summary: Over a tenth of streams end in an error or a stall
              runbook: docs/runbook.md#weirabnormaldisconnects

  - name: WeirAbnormalDisconnects stays quiet when clients hang up in good order
    interval: 1m
    input_series:
      - { series: 'weir_streams_closed_total{job="weir", instance="a", reason="client"}', values: 0+80x15 }
      - { series: 'weir_streams_closed_total{job="weir", instance="a", reason="error"}', values: 0+2x15 }
    alert_rule_test: [{ alertname: WeirAbnormalDisconnects, eval_time: 15m, exp_alerts: [] }]

  - name: WeirFinalEventsLate fires when a tenth are late
    interval: 1m
    input_series:
      - {
          series: 'weir_event_lag_seconds_bucket{job="weir", instance="a", class="final", le="5"}',
          values: 0+90x10,
        }
      - {
          series: 'weir_event_lag_seconds_bucket{job="weir", instance="a", class="final", le="10"}',
          values: 0+100x10,
        }
      - {
          series: 'weir_event_lag_seconds_bucket{job="weir", instance="a", class="final", le="+Inf"}',
          values: 0+100x10,
        }
      - { series: 'weir_event_lag_seconds_count{job="weir", instance="a", class="final"}', values: 0+100x10 }
    alert_rule_test:
      - alertname: WeirFinalEventsLate
        eval_time: 10m
        exp_alerts:
          - exp_labels: { job: weir, severity: critical }
            exp_annotations:
              summary: Readers learn that their jobs have ended over 5 s late
              runbook: docs/runbook.md#weirfinaleventslate

  - name: WeirFinalEventsLate stays quiet for one slow reader in a hundred
    interval: 1m
    input_series:
      - {
          series: 'weir_event_lag_seconds_bucket{job="weir", instance="a", class="final", le="5"}',
          values: 0+99x10,
        }
      - {
          series: 'weir_event_lag_seconds_bucket{job="weir", instance="a", class="final", le="10"}',
          values: 0+100x10,
        }
      - {
          series: 'weir_event_lag_seconds_bucket{job="weir", instance="a", class="final", le="+Inf"}',
          values: 0+100x10,
        }
      - { series: 'weir_event_lag_seconds_count{job="weir", instance="a", class="final"}', values: 0+100x10 }
    alert_rule_test: [{ alertname: WeirFinalEventsLate, eval_time: 10m, exp_alerts: [] }]

  - name: WeirFinalEventsLate stays quiet for late progress
    interval: 1m
    input_series:
      - {
          series: 'weir_event_lag_seconds_bucket{job="weir", instance="a", class="latest", le="5"}',
          values: 0+0x10,
        }
      - {
          series: 'weir_event_lag_seconds_bucket{job="weir", instance="a", class="latest", le="10"}',
          values: 0+100x10,
        }
      - {
          series: 'weir_event_lag_seconds_bucket{job="weir", instance="a", class="latest", le="+Inf"}',
          values: 0+100x10,
        }
      - { series: 'weir_event_lag_seconds_count{job="weir", instance="a", class="latest"}', values: 0+100x10 }
    alert_rule_test: [{ alertname: WeirFinalEventsLate, eval_time: 10m, exp_alerts: [] }]

  - name: WeirEventsGrowing fires when 2 kB become 10 kB
    interval: 1m
    input_series:
      - { series: 'weir_event_size_bytes_count{job="weir", instance="a", type="job.log"}', values: 0+1x160 }
      - {
          series: 'weir_event_size_bytes_sum{job="weir", instance="a", type="job.log"}',
          values: 0+2000x120 250000+10000x40,
        }
    alert_rule_test:
      - alertname: WeirEventsGrowing
        eval_time: 150m
        exp_alerts:
          - exp_labels: { job: weir, severity: warning, type: job.log }
            exp_annotations:
              summary: job.log events have doubled in size
              runbook: docs/runbook.md#weireventsgrowing

  - name: WeirEventsGrowing stays quiet for events that were always large
    interval: 1m
    input_series:
      - { series: 'weir_event_size_bytes_count{job="weir", instance="a", type="job.log"}', values: 0+1x160 }
      - {
          series: 'weir_event_size_bytes_sum{job="weir", instance="a", type="job.log"}',
          values: 0+10000x120 1210000+10000x40,
        }
    alert_rule_test: [{ alertname: WeirEventsGrowing, eval_time: 150m, exp_alerts: [] }]

  - name: WeirJobsFailing fires for failures
    interval: 1m
    input_series:
      - {
          series: 'weir_jobs_ended_total{job="weir", instance="a", type="render", status="completed"}',
          values: 0+6x15,
        }
      - {
          series: 'weir_jobs_ended_total{job="weir", instance="a", type="render", status="failed"}',
          values: 0+4x15,
        }
    alert_rule_test:
      - alertname: WeirJobsFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: { job: weir, severity: warning, type: render, status: failed }
            exp_annotations:
              summary: Over a fifth of render jobs end as failed
              runbook: docs/runbook.md#weirjobsfailing

  - name: WeirJobsFailing fires for cancels
    interval: 1m
    input_series:
      - {
          series: 'weir_jobs_ended_total{job="weir", instance="a", type="render", status="completed"}',
          values: 0+6x15,
        }
      - {
          series: 'weir_jobs_ended_total{job="weir", instance="a", type="render", status="canceled"}',
          values: 0+4x15,
        }
    alert_rule_test:
      - alertname: WeirJobsFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: { job: weir, severity: warning, type: render, status: canceled }
            exp_annotations:
              summary: Over a fifth of render jobs end as canceled
              runbook: docs/runbook.md#weirjobsfailing

  - name: WeirJobsFailing stays quiet at one in ten
    interval: 1m
    input_series:
      - {
          series: 'weir_jobs_ended_total{job="weir", instance="a", type="render", status="completed"}',
          values: 0+9x15,
        }
      - {
          series: 'weir_jobs_ended_total{job="weir", instance="a", type="render", status="failed"}',
          values: 0+1x15,
        }
    alert_rule_test: [{ alertname: WeirJobsFailing, eval_time: 15m, exp_alerts: [] }]

  - name: WeirDeadLetters fires for a new one
    interval: 1m
    input_series:
      - { series: 'weir_job_dead_letters_total{job="weir", instance="a", type="render"}', values: 0x5 1x5 }
    alert_rule_test:
      - alertname: WeirDeadLetters
        eval_time: 10m
        exp_alerts:
          - exp_labels: { job: weir, severity: warning, type: render }
            exp_annotations:
              summary: render jobs have run out of attempts
              runbook: docs/runbook.md#weirdeadletters

  - name: WeirDeadLetters stays quiet for old ones
    interval: 1m
    input_series:
      - { series: 'weir_job_dead_letters_total{job="weir", instance="a", type="render"}', values: 3x10 }
    alert_rule_test: [{ alertname: WeirDeadLetters, eval_time: 10m, exp_alerts: [] }]

  - name: WeirWebhooksUndelivered fires when deliveries have failed for half an hour
    interval: 1m
    input_series:
      - { series: 'weir_jobs_undelivered{job="weir", instance="a", type="render"}', values: 2x40 }
    alert_rule_test:
      - alertname: WeirWebhooksUndelivered
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: weir, severity: warning, type: render }
            exp_annotations:
              summary: A webhook is not taking the ends of render jobs
              runbook: docs/runbook.md#weirwebhooksundelivered

  - name: WeirWebhooksUndelivered stays silent when the retries soon succeed
    interval: 1m
    input_series:
      - { series: 'weir_jobs_undelivered{job="weir", instance="a", type="render"}', values: 2x20 0x20 }
    alert_rule_test: [{ alertname: WeirWebhooksUndelivered, eval_time: 35m, exp_alerts: [] }]

  - name: WeirNoWorker fires even while workers of another version run jobs
    interval: 1m
    input_series:
      - {
          series: 'weir_jobs_oldest_pending_seconds{job="weir", instance="a", type="render"}',
          values: 0+60x10,
        }
      - { series: 'weir_type_lacks_worker{job="weir", instance="a", type="render"}', values: 1x10 }
      - { series: 'weir_jobs{job="weir", instance="a", type="render", status="running"}', values: 4x10 }
    alert_rule_test:
      - alertname: WeirNoWorker
        eval_time: 10m
        exp_alerts:
          - exp_labels: { job: weir, severity: critical, type: render }
            exp_annotations:
              summary: render jobs are pending, and no worker asks for them
              runbook: docs/runbook.md#weirnoworker

  - name: WeirNoWorker stays quiet when the jobs wait for busy workers or for a limit
    interval: 1m
    input_series:
      - {
          series: 'weir_jobs_oldest_pending_seconds{job="weir", instance="a", type="render"}',
          values: 0+60x10,
        }
      - { series: 'weir_type_lacks_worker{job="weir", instance="a", type="render"}', values: 0x10 }
    alert_rule_test: [{ alertname: WeirNoWorker, eval_time: 10m, exp_alerts: [] }]

  - name: WeirNoWorker stays quiet when a worker is away for a moment
    interval: 1m
    input_series:
      - {
          series: 'weir_jobs_oldest_pending_seconds{job="weir", instance="a", type="render"}',
          values: 0+60x10,
        }
      - { series: 'weir_type_lacks_worker{job="weir", instance="a", type="render"}', values: 0x8 1 1 }
    alert_rule_test: [{ alertname: WeirNoWorker, eval_time: 10m, exp_alerts: [] }]

  - name: WeirQueueNearlyFull fires when it stays full
    interval: 1m
    input_series:
      - { series: 'weir_queue_depth{job="weir", instance="a", queue="store"}', values: 90x10 }
      - { series: 'weir_queue_ceiling{job="weir", instance="a", queue="store"}', values: 100x10 }
    alert_rule_test:
      - alertname: WeirQueueNearlyFull
        eval_time: 10m
        exp_alerts:
          - exp_labels: { job: weir, severity: warning, instance: a, queue: store }
            exp_annotations:
              summary: The store queue stays over 80% full
              runbook: docs/runbook.md#weirqueuenearlyfull

  - name: WeirQueueNearlyFull stays quiet when it empties now and then
    interval: 1m
    input_series:
      - { series: 'weir_queue_depth{job="weir", instance="a", queue="store"}', values: 90x6 10 90x3 }
      - { series: 'weir_queue_ceiling{job="weir", instance="a", queue="store"}', values: 100x10 }
    alert_rule_test: [{ alertname: WeirQueueNearlyFull, eval_time: 10m, exp_alerts: [] }]

  - name: WeirLoadLevelRaised fires when busy for minutes
    interval: 1m
    input_series:
      - { series: 'weir_load_level{job="weir", instance="a"}', values: 0x5 1x5 }
    alert_rule_test:
      - alertname: WeirLoadLevelRaised
        eval_time: 10m
        exp_alerts:
          - exp_labels: { job: weir, severity: warning, instance: a }
            exp_annotations:
              summary: a is above the normal load level
              runbook: docs/runbook.md#weirloadlevelraised

  - name: WeirLoadLevelRaised stays quiet for a moment of overload
    interval: 1m
    input_series:
      - { series: 'weir_load_level{job="weir", instance="a"}', values: 0x9 2 }
    alert_rule_test: [{ alertname: WeirLoadLevelRaised, eval_time: 10m, exp_alerts: [] }]

  - name: WeirStoreUnreachable fires when probes keep failing
    interval: 1m
    input_series:
      - { series: 'weir_store_up{job="weir", instance="a"}', values: 1x7 0x3 }
    alert_rule_test:
      - alertname: WeirStoreUnreachable
        eval_time: 10m
        exp_alerts:
          - exp_labels: { job: weir, severity: critical, instance: a }
            exp_annotations:
              summary: a cannot use its store
              runbook: docs/runbook.md#weirstoreunreachable

  - name: WeirStoreUnreachable stays quiet for a failover
    interval: 1m
    input_series:
      - { series: 'weir_store_up{job="weir", instance="a"}', values: 1x9 0 }
    alert_rule_test: [{ alertname: WeirStoreUnreachable, eval_time: 10m, exp_alerts: [] }]

  - name: WeirStoreReplicaMissing fires when the replica stays away
    interval: 1m
    input_series:
      - { series: 'weir_store_replica_missing{job="weir", instance="a"}', values: 0x7 1x3 }
    alert_rule_test:
      - alertname: WeirStoreReplicaMissing
        eval_time: 10m
        exp_alerts:
          - exp_labels: { job: weir, severity: critical }
            exp_annotations:
              summary: Writes are refused because the store has lost a replica or standby
              runbook: docs/runbook.md#weirstorereplicamissing

  - name: WeirStoreReplicaMissing stays quiet while a replica restarts
    interval: 1m
    input_series:
      - { series: 'weir_store_replica_missing{job="weir", instance="a"}', values: 0x9 1 }
    alert_rule_test: [{ alertname: WeirStoreReplicaMissing, eval_time: 10m, exp_alerts: [] }]

  - name: WeirReplicasDiffer fires when settings stay apart
    interval: 1m
    input_series:
      - { series: 'weir_build_info{job="weir", instance="a", version="1.0.0", settings="old"}', values: 1x20 }
      - { series: 'weir_build_info{job="weir", instance="b", version="1.0.0", settings="new"}', values: 1x20 }
    alert_rule_test:
      - alertname: WeirReplicasDiffer
        eval_time: 20m
        exp_alerts:
          - exp_labels: { job: weir, severity: warning }
            exp_annotations:
              summary: Replicas differ in version or settings
              runbook: docs/runbook.md#weirreplicasdiffer

  - name: WeirReplicasDiffer stays quiet for a rollout
    interval: 1m
    input_series:
      - {
          series: 'weir_build_info{job="weir", instance="a", version="1.0.0", settings="old"}',
          values: 1x9 stale,
        }
      - { series: 'weir_build_info{job="weir", instance="b", version="1.0.0", settings="new"}', values: 1x20 }
    alert_rule_test: [{ alertname: WeirReplicasDiffer, eval_time: 20m, exp_alerts: [] }]

  - name: WeirReplicasUneven fires when one has nine times the streams
    interval: 1m
    input_series:
      - { series: 'weir_streams_active{job="weir", instance="a"}', values: 900x40 }
      - { series: 'weir_ready{job="weir", instance="a"}', values: 1x40 }
      - { series: 'weir_streams_active{job="weir", instance="b"}', values: 100x40 }
      - { series: 'weir_ready{job="weir", instance="b"}', values: 1x40 }
    alert_rule_test:
      - alertname: WeirReplicasUneven
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: weir, severity: warning }
            exp_annotations:
              summary: One replica has over three times the streams of another
              runbook: docs/runbook.md#weirreplicasuneven

  - name: WeirReplicasUneven stays quiet for an empty standby
    interval: 1m
    input_series:
      - { series: 'weir_streams_active{job="weir", instance="a"}', values: 900x40 }
      - { series: 'weir_ready{job="weir", instance="a"}', values: 1x40 }
      - { series: 'weir_streams_active{job="weir", instance="b"}', values: 0x40 }
      - { series: 'weir_ready{job="weir", instance="b"}', values: 0x40 }
    alert_rule_test: [{ alertname: WeirReplicasUneven, eval_time: 35m, exp_alerts: [] }]

  - name: WeirReplicaDown fires when a replica stops answering
    interval: 1m
    input_series:
      - { series: 'up{job="weir", instance="a"}', values: 1x5 0x5 }
      - {
          series: 'weir_build_info{job="weir", instance="a", version="1.0.0", settings="old"}',
          values: 1x5 stale,
        }
    alert_rule_test:
      - alertname: WeirReplicaDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: { job: weir, severity: warning, instance: a }
            exp_annotations:
              summary: a no longer answers scrapes
              runbook: docs/runbook.md#weirreplicadown

  - name: WeirReplicaDown stays quiet for a target that is not Weir
    interval: 1m
    input_series:
      - { series: 'up{job="weir", instance="a"}', values: 1x5 0x5 }
    alert_rule_test: [{ alertname: WeirReplicaDown, eval_time: 10m, exp_alerts: [] }]
