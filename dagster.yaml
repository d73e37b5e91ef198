# threatres copies this file into its own DAGSTER_HOME and sets the variable below.
storage:
  postgres:
    postgres_url:
      env: THREATRES_DAGSTER_URL
telemetry:
  enabled: false
nux:
  enabled: false
concurrency:
  runs:
    # "Materialize all" starts a run for each source, and each is a process.
    max_concurrent_runs: 4
run_queue:
  # On a busy machine a launch can time out, and the new data would then wait for the next resolve.
  max_user_code_failure_retries: 3
run_monitoring:
  enabled: true
  # Ends a run whose machine went away, which would otherwise hold up automation for ever.
  max_runtime_seconds: 43200
retention:
  schedule:
    purge_after_days: 30
  sensor:
    purge_after_days: 7
