# Prometheus rules for every pipeline. The chart narrows `pipeline=~".+"` to its own.
# docs/operations.md says what to do about each.
groups:
  - name: potok
    rules:
      - alert: PotokDown
        expr: absent(potok_ready{pipeline=~".+"})
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No copy of {{ or $labels.pipeline "any pipeline" }} is scraped.
          description: Read the log of a pod that has ended. If the pods run, check Prometheus's targets and the network policy.

      - alert: PotokKafkaUnreachable
        expr: potok_kafka_up{pipeline=~".+"} == 0
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: "{{ or $labels.pod $labels.instance }} of {{ $labels.pipeline }} cannot reach Kafka."
          description: Its log has the cause. It goes on by itself once Kafka answers.

      - alert: PotokTasksUnowned
        expr: |
          max by (pipeline) (potok_pipeline_tasks{pipeline=~".+"})
            - sum by (pipeline) (potok_tasks{pipeline=~".+", phase!="standby"}) > 0
          unless on (pipeline) potok_lifecycle{pipeline=~".+", state="stopped"} == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No copy of {{ $labels.pipeline }} holds {{ $value }} of its tasks.
          description: A copy keeps ending, cannot join the group, or is not scraped.

      - alert: PotokTaskBlocked
        expr: potok_task_phase{pipeline=~".+", phase="blocked"} == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Task {{ $labels.task }} of {{ $labels.pipeline }} waits at a bad record.
          description: "`potok status` names the record and the cause. Deploy a mend, or set the record aside."

      - alert: PotokTaskStalled
        expr: potok_task_phase{pipeline=~".+", phase="stalled"} == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: A function in task {{ $labels.task }} of {{ $labels.pipeline }} does not return.
          description: Delete the pod, and give the function's calls a timeout.

      - alert: PotokTaskRetrying
        expr: potok_task_phase{pipeline=~".+", phase="retrying"} == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Task {{ $labels.task }} of {{ $labels.pipeline }} waits out an outage.
          description: "`potok status` names what fails: a service, the registry, a companion or the disk."

      # Its lag is more than five minutes of work at the present rate.
      - alert: PotokFallingBehind
        expr: |
          sum by (pipeline, computation, topic) (potok_input_lag{pipeline=~".+"})
            > 300 * sum by (pipeline, computation, topic) (rate(potok_input_messages_total{pipeline=~".+"}[5m]))
          and on (pipeline) potok_lifecycle{pipeline=~".+", state="running"} == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.computation }} of {{ $labels.pipeline }} is {{ humanize $value }} records behind on {{ $labels.topic }}."
          description: Look at the lag by partition, and at the time in each node.

      - alert: PotokTimeHeldBack
        expr: |
          potok_watermark_delay_seconds{pipeline=~".+"} > 900
          and potok_input_holds_time_back{pipeline=~".+"} == 1
          unless potok_input_idle{pipeline=~".+"} == 1
          and on (pipeline) potok_lifecycle{pipeline=~".+", state="running"} == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Partition {{ $labels.partition }} of {{ $labels.topic }} holds time in {{ $labels.pipeline }} back by {{ humanizeDuration $value }}.
          description: Timers wait for it. It has a backlog, or its producer sends old event times.

      - alert: PotokDeadLetters
        expr: sum by (pipeline, computation) (increase(potok_dead_letters_total{pipeline=~".+"}[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.computation }} of {{ $labels.pipeline }} has written dead letters."
          description: "`potok dead-letters list` gives the causes. Mend them, and replay."

      - alert: PotokCommitsFailing
        expr: sum by (pipeline) (increase(potok_aborts_total{pipeline=~".+", cause="commit_failed"}[5m])) > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Commits of {{ $labels.pipeline }} keep failing.
          description: Their work is done again. The log has Kafka's answer.

      - alert: PotokCommitsSlow
        expr: |
          rate(potok_commit_duration_seconds_sum{pipeline=~".+"}[5m])
            / rate(potok_commit_duration_seconds_count{pipeline=~".+"}[5m]) > 3
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: A commit of {{ $labels.pipeline }} takes {{ humanizeDuration $value }} on average.
          description: A transaction times out after 10 s by default. Look at the brokers, and at CPU throttling.

      - alert: PotokRestarting
        expr: changes(potok_start_time_seconds{pipeline=~".+"}[30m]) > 2
        labels: { severity: warning }
        annotations:
          summary: "{{ or $labels.pod $labels.instance }} of {{ $labels.pipeline }} keeps restarting."
          description: Its last log has the cause, unless it ran out of memory.

      - alert: PotokSessionsLost
        expr: increase(potok_rebalances_total{pipeline=~".+", cause="session_lost"}[30m]) > 2.5
        labels: { severity: warning }
        annotations:
          summary: "{{ or $labels.pod $labels.instance }} of {{ $labels.pipeline }} keeps losing its seat in the group."
          description: It is starved of CPU, or its network or the group's coordinator is unsteady.

      - alert: PotokRestoreStuck
        expr: |
          potok_restore_remaining{pipeline=~".+"} > 0
          and changes(potok_restore_remaining{pipeline=~".+"}[5m]) == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The restore of task {{ $labels.task }} of {{ $labels.pipeline }} does not advance.
          description: The disk is full, the changelog has an open transaction, or other restores come first.

      - alert: PotokStandbyBehind
        expr: potok_standby_age_seconds{pipeline=~".+"} > 300
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: A standby of task {{ $labels.task }} of {{ $labels.pipeline }} is {{ humanizeDuration $value }} behind.
          description: A takeover would be slow. Look at the pod's disk and CPU.

      - alert: PotokMemoryOverBudget
        expr: potok_memory_resident_bytes{pipeline=~".+"} / potok_memory_budget_bytes{pipeline=~".+"} > 1.15
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ or $labels.pod $labels.instance }} of {{ $labels.pipeline }} uses {{ humanizePercentage $value }} of its memory budget."
          description: With the chart's defaults it is killed at 125%.

      - alert: PotokNotRunning
        expr: max by (pipeline, state) (potok_lifecycle{pipeline=~".+", state!="running"}) == 1
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.pipeline }} has been {{ $labels.state }} for an hour."
          description: Resume it before its inputs' retention deletes what is unread.
