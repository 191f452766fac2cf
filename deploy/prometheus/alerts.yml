# Each alert has an entry in docs/runbook.md. Those on shares and trends have a floor, so that a quiet fleet stays quiet.
groups:
  - name: weir-connections
    rules:
      - record: job:weir_streams_active:sum
        expr: sum by (job) (weir_streams_active)

      - alert: WeirStreamsSpike
        expr: |
          job:weir_streams_active:sum > 3 * avg_over_time(job:weir_streams_active:sum[1h] offset 10m)
          and job:weir_streams_active:sum > 100
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "Open streams are at over three times their recent mean"
          runbook: docs/runbook.md#weirstreamsspike

      - alert: WeirStreamsDrop
        expr: |
          job:weir_streams_active:sum < 0.5 * avg_over_time(job:weir_streams_active:sum[30m] offset 5m)
          and avg_over_time(job:weir_streams_active:sum[30m] offset 5m) > 100
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "Open streams are at under half their recent mean"
          runbook: docs/runbook.md#weirstreamsdrop

      - alert: WeirAbnormalDisconnects
        expr: |
          sum by (job) (increase(weir_streams_closed_total{reason=~"error|timeout"}[10m]))
            / (sum by (job) (increase(weir_streams_closed_total[10m])) >= 20) > 0.1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Over a tenth of streams end in an error or a stall"
          runbook: docs/runbook.md#weirabnormaldisconnects

  - name: weir-events
    rules:
      - record: job_type:weir_event_size_bytes:mean15m
        expr: |
          sum by (job, type) (rate(weir_event_size_bytes_sum[15m]))
            / (sum by (job, type) (rate(weir_event_size_bytes_count[15m])) > 0)

      - alert: WeirFinalEventsLate
        expr: |
          histogram_quantile(0.95, sum by (job, le) (rate(weir_event_lag_seconds_bucket{class="final"}[5m]))) > 5
          and sum by (job) (increase(weir_event_lag_seconds_count{class="final"}[5m])) >= 5
        labels: { severity: critical }
        annotations:
          summary: "Readers learn that their jobs have ended over 5 s late"
          runbook: docs/runbook.md#weirfinaleventslate

      - alert: WeirEventsGrowing
        expr: |
          job_type:weir_event_size_bytes:mean15m > 2 * avg_over_time(job_type:weir_event_size_bytes:mean15m[6h] offset 1h)
          and job_type:weir_event_size_bytes:mean15m > 1024
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.type }} events have doubled in size"
          runbook: docs/runbook.md#weireventsgrowing

  - name: weir-jobs
    rules:
      - alert: WeirJobsFailing
        expr: |
          sum by (job, type, status) (increase(weir_jobs_ended_total{status=~"failed|canceled"}[10m]))
            / on (job, type) group_left () (sum by (job, type) (increase(weir_jobs_ended_total[10m])) >= 20) > 0.2
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Over a fifth of {{ $labels.type }} jobs end as {{ $labels.status }}"
          runbook: docs/runbook.md#weirjobsfailing

      - alert: WeirDeadLetters
        expr: sum by (job, type) (increase(weir_job_dead_letters_total[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.type }} jobs have run out of attempts"
          runbook: docs/runbook.md#weirdeadletters

      - alert: WeirWebhooksUndelivered
        expr: max by (job, type) (weir_jobs_undelivered) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "A webhook is not taking the ends of {{ $labels.type }} jobs"
          runbook: docs/runbook.md#weirwebhooksundelivered

      - alert: WeirNoWorker
        expr: |
          max by (job, type) (weir_jobs_oldest_pending_seconds) > 60
          and max by (job, type) (weir_type_lacks_worker) > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.type }} jobs are pending, and no worker asks for them"
          runbook: docs/runbook.md#weirnoworker

  - name: weir-pressure
    rules:
      - alert: WeirQueueNearlyFull
        expr: weir_queue_depth / weir_queue_ceiling > 0.8
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.queue }} queue stays over 80% full"
          runbook: docs/runbook.md#weirqueuenearlyfull

      - alert: WeirLoadLevelRaised
        expr: weir_load_level > 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is above the normal load level"
          runbook: docs/runbook.md#weirloadlevelraised

      - alert: WeirStoreUnreachable
        expr: weir_store_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot use its store"
          runbook: docs/runbook.md#weirstoreunreachable

      - alert: WeirStoreReplicaMissing
        expr: max by (job) (weir_store_replica_missing) == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Writes are refused because the store has lost a replica or standby
          runbook: docs/runbook.md#weirstorereplicamissing

  - name: weir-fleet
    rules:
      - alert: WeirReplicasDiffer
        expr: count by (job) (count by (job, version, settings) (weir_build_info)) > 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Replicas differ in version or settings"
          runbook: docs/runbook.md#weirreplicasdiffer

      - alert: WeirReplicasUneven
        expr: |
          max by (job) (weir_streams_active and weir_ready == 1) > 3 * min by (job) (weir_streams_active and weir_ready == 1)
          and max by (job) (weir_streams_active) > 100
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "One replica has over three times the streams of another"
          runbook: docs/runbook.md#weirreplicasuneven

      - alert: WeirReplicaDown
        expr: up == 0 and on (job, instance) last_over_time(weir_build_info[1h])
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} no longer answers scrapes"
          runbook: docs/runbook.md#weirreplicadown
