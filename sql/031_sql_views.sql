-- The stable views for users' own queries. See docs/sql-and-python.md. Users build on them, so a later migration may
-- only add columns at their end, with `create or replace view`.

create schema if not exists threatres_views;

create view threatres_views.incidents as
select e.id as event_id, e.victim_id, v.title as victim, e.date, e.date_precision, e.date_meaning, e.actor,
    e.actor_name, e.incident_type, e.data_types, e.affected, e.affected_unit, e.affected_qualifier, e.country, e.sector,
    array(select distinct vendor from vendor_members where event_id = e.id and named_as is not null order by 1) as vendors,
    array(select distinct vendor from vendor_members where event_id = e.id and role = 'inferred' order by 1)
        as inferred_vendors,
    e.sources, e.kinds, e.records, e.independent_sources, e.confidence, e.repeat_victim, e.possibly_recycled,
    e.inferred, e.corrected, v.tlp::text,
    not exists (select from sources where name = any(e.sources) and not redistributable) as redistributable,
    own.changed_at
from events e join entities own on own.id = e.id join entities v on v.id = e.victim_id;

create view threatres_views.victims as
select v.id as victim_id, v.title as victim,
    array(select distinct n.domain from members m join normalized n on n.seq = m.observation
        where m.entity_id = v.id and n.domain is not null order by 1) as domains,
    e.country, e.sector, e.incidents, e.first_date, e.latest_date, v.records, v.sources, v.tlp::text, v.changed_at
from entities v, lateral (
    select (array_agg(country order by date desc nulls last) filter (where country is not null))[1] as country,
        (array_agg(sector order by date desc nulls last) filter (where sector is not null))[1] as sector,
        count(*) as incidents, min(date) as first_date, max(date) as latest_date
    from events where victim_id = v.id
) e
where v.type = 'victim';

create view threatres_views.records as
select m.record_id, m.entity_id as event_id, e.victim_id, o.source, s.kind,
    coalesce(nullif(n.name, ''), n.domain, o.fields ->> 'name') as name, n.domain, n.actor, n.date, n.date_precision,
    n.date_meaning, n.incident_type, n.data_types, (o.fields -> 'affected')::bigint as affected, n.affected_unit,
    o.fields ->> 'country' as country, n.sector, m.rule, o.collected_at, s.tlp::text, s.redistributable
from members m join events e on e.id = m.entity_id join observations o on o.seq = m.observation
    join sources s on s.name = o.source left join normalized n on n.seq = m.observation
where m.entity_type = 'event';

create view threatres_views.vendors as
select distinct on (m.incident_id, m.event_id) m.incident_id as vendor_incident_id, m.vendor, m.product, m.event_id,
    e.victim_id, m.role, m.record_id, (select max(tlp)::text from sources where name = any(m.sources)) as tlp
from vendor_members m join events e on e.id = m.event_id
order by m.incident_id, m.event_id, m.rank, m.record_id;

create view threatres_views.supplier_matches as
select distinct s.watchlist, s.supplier, s.status, s.relation, m.entity_id as event_id, e.victim_id, s.tlp::text
from supplier_matches s join members m on m.record_id = any(s.records) and m.entity_type = 'event'
    join events e on e.id = m.entity_id
where 'red' = any(s.readers);

comment on view threatres_views.incidents is 'One row for each incident. Nothing here verifies that it happened.';
comment on view threatres_views.victims is 'One row for each organisation that has an incident.';
comment on view threatres_views.records is 'One row for each record of an incident, in the version that was resolved.';
comment on view threatres_views.vendors is 'One row for each incident in each vendor incident.';
comment on view threatres_views.supplier_matches is
    'One row for each watched supplier and incident that concerns it. Dismissed matches are left out.';

-- A column means the same in every view that has it, unless one view has a comment of its own.
do $$
declare
    statement text;
begin
    for statement in
        select distinct on (table_name, column_name)
            format('comment on column threatres_views.%I.%I is %L', table_name, column_name, about)
        from information_schema.columns join (values
            ('event_id', 'The incident''s stable id.'),
            ('victim_id', 'The organisation''s stable id.'),
            ('record_id', 'The record''s id, which never changes.'),
            ('victim', 'The short, common name of the organisation.'),
            ('date', 'The first day that the date can mean.'),
            ('date_precision', 'year, month, day or second.'),
            ('date_meaning', 'What is dated: posting, breach, discovery or notice. An upper_bound is a late listing.'),
            ('actor', 'The group, by its canonical name.'),
            ('actor_name', 'The group''s name as people write it.'),
            ('incident_type', 'ransomware, hacking, insider, lost_or_stolen, exposure or other.'),
            ('data_types', 'The types of data that it touched.'),
            ('affected', 'How many it affected, in affected_unit. A vendor''s count can include its customers''.'),
            ('affected_unit', 'people, accounts or rows.'),
            ('affected_qualifier', 'at_least when no total is known, and disputed when other records contradict it.'),
            ('country', 'An ISO 3166 code.'),
            ('sector', 'The organisation''s sector.'),
            ('vendors', 'The vendors that its records say the breach came through.'),
            ('inferred_vendors', 'The vendor that no record names, but that its breach date points to.'),
            ('sources', 'The sources that report it.'),
            ('kinds', 'The kinds of those sources.'),
            ('records', 'How many records report it.'),
            ('independent_sources', 'How many sources report it, counting those that copy one another once.'),
            ('confidence', 'How well the records support it: low, medium or high.'),
            ('repeat_victim', 'Whether the victim has an earlier incident.'),
            ('possibly_recycled', 'Whether another group claimed the victim before.'),
            ('inferred', 'The columns whose value none of its records states as such.'),
            ('corrected', 'The columns whose value a person has set.'),
            ('tlp', 'The highest TLP marking among the sources that the row rests on.'),
            ('redistributable', 'Whether all its sources allow redistribution.'),
            ('changed_at', 'When it was added or last changed.'),
            ('domains', 'The domains in its records.'),
            ('incidents', 'How many incidents it has.'),
            ('first_date', 'The date of its first incident.'),
            ('latest_date', 'The date of its latest incident.'),
            ('victims.country', 'The ISO 3166 code of its latest incident that has one.'),
            ('victims.sector', 'The sector of its latest incident that has one.'),
            ('source', 'The source that it came from.'),
            ('kind', 'The kind of that source.'),
            ('name', 'The organisation as the record names it.'),
            ('domain', 'The organisation''s domain, as the record gives it.'),
            ('rule', 'The rule that joined it to its incident. Null when it stands alone.'),
            ('collected_at', 'When this version was first stored.'),
            ('vendor_incident_id', 'The id of one breach at a vendor.'),
            ('vendor', 'The vendor. A product is listed under its maker.'),
            ('product', 'The product, if the breach came through one.'),
            ('role', 'own for the vendor''s own incident, customer if a record names the vendor, or else inferred.'),
            ('vendors.record_id', 'The record that names the vendor. Null when it is inferred.'),
            ('watchlist', 'The watchlist''s name.'),
            ('supplier', 'The supplier as the watchlist names it.'),
            ('status', 'hit or possible.'),
            ('relation', 'Whether the incident is the supplier''s own, a possible match''s, its family''s or a customer''s.')
        ) comments (named, about) on named in (column_name, table_name || '.' || column_name)
        where table_schema = 'threatres_views'
        order by table_name, column_name, length(named) desc
    loop
        execute statement;
    end loop;
end $$;
