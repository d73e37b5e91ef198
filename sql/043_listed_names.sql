-- The other organisations and domains that a title lists. Screening and search find the record by them.
alter table normalized add column listed_keys text[];
create index on normalized using gin (listed_keys) where listed_keys is not null;
