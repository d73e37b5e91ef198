-- What reference lists and records say of organisations, keyed for looking up a family. Each row is derived from the
-- one observation `seq`, and counts only while that is the current version of its record.

create table listings (
    seq bigint primary key,
    record_id uuid not null,
    source text not null,
    name text not null,
    name_keys text[] not null,
    domains text[] not null,
    country text not null,
    region text not null,
    sector text not null,
    -- When it took this name. Here and below, a date is ISO text at its stated precision, or empty.
    named_since text not null
);
create index on listings (record_id);

-- One row for each name key and each domain of a listing.
create table listing_keys (
    key text not null,
    seq bigint not null
);
create index on listing_keys (key);

-- `relation` says what the right organisation is to the left one. An end with a record is that listing, or the victim
-- of that report. An end without one is known only by its name key or domain.
create table ties (
    seq bigint not null,
    record_id uuid not null,
    source text not null,
    relation text not null,
    since text not null,
    until text not null,
    left_name text not null,
    left_key text not null,
    left_domain text not null,
    left_record uuid,
    right_name text not null,
    right_key text not null,
    right_domain text not null,
    right_record uuid
);
create index on ties (left_record);
create index on ties (right_record) where right_record is not null;
create index on ties (left_key) where left_record is null;
create index on ties (right_key);
create index on ties (right_domain) where right_domain <> '';

-- Finds the names that start with a key, such as those that only add `Group` to it. An index entry has a size limit.
create index on normalized (left(name_key, 200) collate "C");

-- A person's ties are decisions. One with an organisation that is only named has an id made from that name on its right.
alter table decisions drop constraint decisions_verdict_check, drop constraint decisions_check,
    add constraint decisions_verdict_check check (verdict in ('same', 'different', 'kept', 'alias', 'junk', 'tied', 'untied')),
    add constraint decisions_check check ((right_record is not null) = (verdict in ('same', 'different', 'kept', 'tied', 'untied')));
