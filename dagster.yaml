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
run_monitoring:
  enabled: true
  # Ends a run whose machine went away, which would otherwise hold up automation for ever.
  max_runtime_seconds: 43200
retention:
  schedule:
    purge_after_days: 30
  sensor:
    purge_after_days: 7
