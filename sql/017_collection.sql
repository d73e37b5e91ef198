-- What polite collection, back-off and each source's coverage need to know.

alter table fetches
    -- What an error in this fetch means: 'warning' for an old period, 'blocked' for a refusal, or 'failed'.
    add column severity text not null default 'failed' check (severity in ('warning', 'blocked', 'failed')),
    -- A digest of the whole address, which can hold a key.
    add column address_digest text not null default '',
    -- The reply's validators, for a conditional request.
    add column etag text not null default '',
    add column last_modified text not null default '',
    -- What a service's index says that it holds. Only a fetch of the period 'index' has it.
    add column listing jsonb;

alter table parses
    -- The date of the payload's earliest record.
    add column oldest timestamptz,
    -- The record that states `newest`, and the newest date without it, in case a later file corrects that record.
    add column newest_record uuid,
    add column newest_of_others timestamptz,
    -- The fields for which the payload has no column.
    add column absent_fields text[] not null default '{}';

update parses p set oldest = (substr(first.day || '-01-01', 1, 10) || ' 00:00 UTC')::timestamptz
from (
    select source, payload, min(left(day, 10)) as day
    from observations, coalesce(fields ->> 'reported', fields ->> 'occurred', fields ->> 'discovered') day
    where type = 'report' and day ~ '^\d{4}(-\d\d){0,2}(T|$)' and day >= '1980' group by source, payload
) first
where (p.source, p.payload) = (first.source, first.payload);

create or replace view arrivals as
select f.id, f.source, f.period, f.location, f.hosts, f.fetched_at, f.payload, f.completes_period,
    coalesce(f.as_of, p.newest, f.fetched_at) as seen_at,
    p.holds, p.records, p.rejected, p.unknown_fields, p.filled,
    coalesce(f.error, p.error, case
        when p.payload is null then 'archived, and not yet parsed'
        when p.records = 0 and p.rejected > 0 then 'every row was quarantined'
        when p.records = 0 and not f.may_be_empty then 'an empty list, where the catalogue was expected'
    end) as error,
    f.severity, f.address_digest, f.etag, f.last_modified
from fetches f left join parses p using (source, payload);
