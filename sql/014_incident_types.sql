-- What happened, what data it touched, and how many it affected.
alter table normalized add column incident_type text, add column data_types text[], add column affected_unit text;
alter table events
    add column affected bigint,
    add column affected_unit text,
    add column incident_type text,
    add column data_types text[] not null default '{}';
update events v set affected = (e.golden ->> 'affected')::bigint
from entities e where e.id = v.id and jsonb_typeof(e.golden -> 'affected') = 'number';
insert into multi_valued values ('event', 'data_types');
-- The next resolve fills it again, with the new columns.
update normalized set rules_version = 0;

-- Set when a parser has learnt to read more. The next resolve then reads the payload again from the archive.
alter table parses add column outdated boolean not null default false;
update parses set outdated = true
where error is null and source in ('comparitech', 'de_ag', 'hhs_ocr', 'hibp', 'ma_ocabr', 'vcdb', 'vigilante', 'wa_ag');
