-- What the resolver of incidents keeps between runs, so that it resolves only what a change can reach.

-- Records that are resolved together. The keys are hashes, by which neighbourhoods find one another.
create table neighbourhoods (
    -- The lowest of its observations.
    id bigint primary key,
    -- A rebuild rewrites the rows of every table that has these two columns.
    scope text not null default 'incidents',
    fingerprint bigint not null,
    observations bigint[] not null,
    keys bigint[] not null
);
create index neighbourhood_keys on neighbourhoods using gin (keys);

-- Name keys and domain labels, for searching by their start or their end.
create table spellings (
    neighbourhood bigint not null,
    -- False for a text that can only complete a cut-off title, and is not searched for typos.
    is_compared boolean not null,
    text text collate "C" not null
);
create index on spellings (neighbourhood);
-- An index entry has a limited size, and a name may be longer.
create index on spellings (left(text, 64));
create index on spellings (left(reverse(text), 64)) where is_compared;

-- How many names hold each word, by the word's hash.
create table word_counts (
    word bigint primary key,
    names integer not null
);

-- The claims of one group in one source on one day.
create table posting_days (
    id bigint primary key,
    day integer not null,
    names integer not null,
    source text not null,
    actor text not null,
    -- The minute of each post, separated by commas.
    minutes text not null
);

-- One row, with the statistics that are too few for a table.
create table corpus_state (
    document text not null
);

-- Which reports counted when a step last ran: those up to `last_observation` that were not superseded.
create table report_bookmarks (
    step text primary key,
    last_observation bigint not null,
    superseded int8multirange not null
);

-- The rest of what the normaliser gives, so that the resolver reads it here.
alter table normalized
    add column host text,
    add column legal_form text,
    add column placeholder boolean not null default false,
    add column follow_up boolean not null default false,
    add column actors text[],
    add column breach_date date,
    add column breach_precision text,
    add column reported_date date,
    add column reported_precision text;
-- The next resolve fills it again, with the new columns.
update normalized set rules_version = 0 where rules_version <> 0;

-- A run that resolves a part looks these up.
create index on retired_ids (redirect);

-- The check of a run's lineage covers what has changed since the last clean one.
alter table clean_audits add column last_observation bigint;
create index on retired_ids (retired_at);
