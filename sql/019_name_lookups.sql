-- Lets screening find the records that a few suppliers can match, without reading every name.

-- The label of a record's domain and the other names that its title gives, each between spaces.
create function other_keys(domain text, aliases text[], remarks text[], parties text[]) returns text
language sql immutable parallel safe
return ' ' || array_to_string(replace(split_part(domain, '.', 1), '-', '') || aliases || remarks || parties, ' ') || ' ';

create index on normalized using gin (other_keys(domain, alias_keys, remark_keys, party_keys) gin_trgm_ops)
where name_key <> split_part(domain, '.', 1) or coalesce(alias_keys, remark_keys, party_keys) is not null;

create index on normalized (length(name)) where masked;
