#!/usr/bin/env bash
# The jobs of `./dev demo --storm`. Each type behaves, or misbehaves, in its own way.

emit() { printf '{"type":"job.%s","data":%s}\n' "$1" "$2"; }

# stage NAME FROM TO: a status line, as a program would draw it on a terminal.
stage() {
  for percent in $(seq "$2" 5 "$3"); do
    printf '\r%s: %d%%' "$1" "$percent"
    sleep "0.$((1 + RANDOM % 4))"
  done
  echo
}

case $WEIR_JOB_TYPE in
  buildReport)
    stage querying 0 40
    emit partial_result "{\"rows\":$RANDOM}"
    stage rendering 45 100
    emit completed "{\"pages\":$((1 + RANDOM % 40))}"
    ;;
  syncContacts) # Often needs a retry, and sometimes runs out of them.
    stage fetching 0 30
    if ((RANDOM % 5 < 3)); then
      emit failed '{"message":"the address book answered 503"}'
      exit 75
    fi
    stage merging 35 100
    ;;
  exportLedger)
    stage exporting 0 20
    echo "row $RANDOM has no currency" >&2
    exit 1
    ;;
  streamLogs) # More lines at once than a job's budget allows.
    seq -f 'GET /products/%g 200' 15000
    ;;
  approveRefund)
    if [[ -n ${WEIR_ANSWERS:-} ]]; then
      emit completed "$WEIR_ANSWERS"
    else
      emit input_required '{"key":"approval","message":"Refund this order?","park":true}'
    fi
    ;;
esac
