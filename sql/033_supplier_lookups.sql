-- What matching each supplier looked up. A supplier is matched again when it has no row here, and a change that could
-- give one of its look-ups another answer deletes the row.
create table supplier_lookups (
    watchlist text not null,
    supplier_key text not null,
    -- 32-bit hashes of names, words, domains and ids.
    key_hashes bytea not null,
    -- The supplier's own texts, for which misspellings and masked titles were searched.
    typos_of text[] not null,
    masks_of text[] not null,
    primary key (watchlist, supplier_key),
    foreign key (watchlist, supplier_key) references suppliers on delete cascade
);

-- One row: the store as the watchlists were last matched with it. `screening/store/changes.py` explains each column.
create table matching_bookmark (
    basis bigint not null,
    state bigint not null,
    last_change timestamptz,
    added_spellings bytea not null,
    linking_rows bytea not null
);

alter table watchlists drop column matched_with;

-- Changes are found by their time, so it must grow even when the machine's clock is set back.
create or replace function publication_time() returns timestamptz language plpgsql as $$
begin
    if coalesce(current_setting('threatres.publication_time', true), '') = '' then
        perform pg_advisory_xact_lock(hashtext('threatres'), hashtext('publication'));
        perform set_config('threatres.publication_time',
            greatest(clock_timestamp(), threatres.last_publication_time() + interval '1 microsecond')::text, true);
    end if;
    return current_setting('threatres.publication_time');
end $$;

create function last_publication_time() returns timestamptz language sql stable as $$
    select greatest(
        (select max((select max(changed_at) from threatres.entities where type = t.type)) from threatres.entity_types t),
        (select max(retired_at) from threatres.retired_ids))
$$;
