-- Counts that are kept up to date as their rows change. While one of these tables is empty, its counts are computed
-- when they are asked for. `incidents/store/tallies.py` and `bulk_loads.py` fill them.
create table event_tallies (
    -- 'date', or the name of a field. The columns that a tally does not group by are null.
    tally text not null,
    date date,
    date_precision text,
    date_meaning text,
    value text,
    -- The value as people write it.
    label text,
    events bigint not null,
    records bigint not null,
    single_source bigint not null,
    single_independent_source bigint not null
);
-- Values are not indexed, since an index cannot hold a long one.
create index on event_tallies (tally, date);

create table bulk_loads (source text not null, actor text not null, day date not null, names bigint not null);

create index on events (affected desc nulls last) where affected is not null;
