-- The STIX objects that TAXII serves to readers of each clearance. Derived, and brought up to date when it is asked for.
create table taxii_objects (
    clearance tlp not null,
    id text not null,
    -- Unique within a clearance, so that a client who resumes after one misses nothing.
    date_added timestamptz not null,
    version timestamptz not null,
    -- Null between a redaction and the next refresh.
    content text,
    primary key (clearance, id)
);
create unique index on taxii_objects (clearance, date_added);

-- What each clearance's objects were made from.
create table taxii_refreshes (
    clearance tlp primary key,
    -- A digest of what can change every object at once, such as the sources' terms.
    terms text not null,
    last_change timestamptz
);
