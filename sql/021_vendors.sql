-- Vendors, and the incidents that came through them. All of it is derived, when incidents are published.

-- Each name that a record gives, or may give, as that of a vendor.
create table vendor_mentions (
    event_id uuid not null,
    record_id uuid not null,
    -- Its place among the record's mentions. The surest is 0.
    rank integer not null,
    source text not null,
    reported date,
    name text not null,
    cue text not null,
    evidence text not null,
    is_own boolean not null,
    customer text,
    other_names text[] not null,
    -- The maker that the record gives, if the name is a product's.
    maker text,
    -- Keys of its names and its maker. Mentions that have none in common cannot affect each other.
    leads text[] not null
);
create index on vendor_mentions (event_id);
-- Without `fastupdate = off`, each of many look-ups would read all recently added rows.
create index on vendor_mentions using gin (leads) with (fastupdate = off);

-- The incidents of each vendor incident, with one row for each record that ties them.
create table vendor_members (
    incident_id uuid not null,
    vendor text not null,
    product text,
    event_id uuid not null,
    -- own, customer or inferred
    role text not null,
    -- Null for an inferred member.
    record_id uuid,
    evidence text not null,
    -- The vendor as the record names it, and the mention's rank. Null when the record names no vendor.
    named_as text,
    rank integer,
    -- The customer that a record in the vendor's own name is about.
    customer text,
    -- When the breach began, if that is known to the day, and when the record made it known.
    breach_day date,
    known_day date,
    -- The sources of the incident, and those that the vendor's name and the vendor incident rest on.
    sources text[] not null,
    -- The words of the names by which a user can ask for the vendor, and for the product.
    names text[] not null,
    product_names text[],
    leads text[] not null
);
create index on vendor_members (event_id);
create index on vendor_members (record_id);
create index on vendor_members (incident_id);
create index on vendor_members using gin (leads) with (fastupdate = off);

-- The state of the list of products when the members were last derived. Without a row, all are derived again.
create table vendor_inputs (
    products text not null
);

-- For finding a vendor's own incidents by the start of its name.
create index on normalized (name_key collate "C");
