-- A row whose key differs from that of the record that it states, as in an extract that lacks a column of the key.
create table record_aliases (
    alias uuid primary key,
    record_id uuid not null,
    source text not null references sources
);
create index on record_aliases (source);
create trigger append_only before update or delete or truncate on record_aliases execute function refuse_change();

-- What a payload holds, or should hold, that was not read.
alter table parses add column notes text[] not null default '{}';
