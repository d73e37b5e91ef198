-- With `options=` in the URL, a role named threatres got Dagster's tables among the store's, and so in its backups.
do $$
declare
    name text;
begin
    if to_regclass('public.event_logs') is null then
        foreach name in array '{alembic_version, asset_check_executions, asset_daemon_asset_evaluations,
            asset_event_tags, asset_keys, backfill_tags, bulk_actions, concurrency_limits, concurrency_slots,
            daemon_heartbeats, dynamic_partitions, event_logs, instance_info, instigators, job_ticks, jobs, kvs,
            pending_steps, run_tags, runs, secondary_indexes, snapshots}'::text[]
        loop
            execute format('alter table if exists threatres.%I set schema public', name);
        end loop;
    end if;
end $$;
