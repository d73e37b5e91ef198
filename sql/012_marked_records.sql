-- Finds the records that carry a TLP marking of their own. Few do, so other records do not pay for it.
create index on observations ((fields ->> 'tlp'), source) where fields ->> 'tlp' is not null;

-- A decision must be checked against every other, including those that its author may not see.
alter function refuse_lower_tier() set search_path = threatres;
