-- Named, frozen states of the answers.

create table editions (
    id integer generated always as identity primary key,
    name text not null unique,
    created_at timestamptz not null default now(),
    -- Of the result that it froze: the digest of the rules and settings, and the last observation and decision.
    rules text not null,
    last_observation bigint not null,
    last_decision bigint not null
);
create trigger append_only before update or delete or truncate on editions execute function refuse_change();

-- The caveats of an export at each marking.
create table edition_caveats (
    edition integer not null references editions,
    tlp tlp not null,
    caveats text[] not null,
    primary key (edition, tlp)
);

-- Rows of the tables that `store/editions.py` lists. A row is stored once for all the editions in a run that hold it.
-- It is kept as JSON, so that later migrations of those tables need not reach it.
create table edition_rows (
    first_edition integer not null,
    -- Null while the latest edition holds it.
    last_edition integer,
    -- The columns by which the row is looked up.
    seq bigint,
    id uuid,
    other_id uuid,
    -- Of the row as it was frozen.
    digest uuid not null,
    table_name text not null,
    content jsonb not null
);
create index on edition_rows (id, table_name) where id is not null;
create index on edition_rows (other_id, table_name) where other_id is not null;
create index on edition_rows (seq, table_name) where seq is not null;
create index on edition_rows (table_name);
