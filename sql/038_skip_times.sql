-- So that watchlists look only at the records that were set aside since they were last matched.
alter table skips add column changed_at timestamptz not null default publication_time();
create index on skips (changed_at);
delete from matching_bookmark;

create or replace function last_publication_time() returns timestamptz language sql stable as $$
    select greatest(
        (select max((select max(changed_at) from threatres.entities where type = t.type)) from threatres.entity_types t),
        (select max(retired_at) from threatres.retired_ids), (select max(changed_at) from threatres.skips))
$$;
