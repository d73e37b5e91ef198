-- How an incident's values were arrived at.
alter table normalized add column sector text;
alter table events
    add column affected_qualifier text,
    add column actor_name text,
    add column inferred text[] not null default '{}',
    add column corrected text[] not null default '{}';
update events set actor_name = actor where actor is not null;
-- The next resolve fills it again, with the new column.
update normalized set rules_version = 0;

-- A victim whose records have different markings is summarised again for each marking but the highest, from the
-- records at or below it. Readers' views show these rows in place of those of `entities` and `events`.
create table lower_entities (
    like entities,
    clearance tlp not null,
    -- The victim's sources at this clearance, and at the next higher one.
    based_on text[] not null,
    next_based_on text[] not null,
    primary key (id, clearance)
);
create index on lower_entities (type, changed_at);

create table lower_events (
    like events,
    clearance tlp not null,
    based_on text[] not null,
    next_based_on text[] not null,
    primary key (id, clearance)
);
create index on lower_events (victim_id);
create index on lower_events (date desc nulls last, id);

-- Sources conflict when their values differ after normalising. Each value is read as a range, and values whose ranges
-- overlap agree: a year with a day in it, and two counts within a tenth of each other.
create or replace view conflicts as
select m.entity_id, m.entity_type, f.key as attribute,
    jsonb_agg(distinct jsonb_build_object('value', f.value, 'source', o.source)) as stated,
    max(greatest(c.tlp, (o.fields ->> 'tlp')::tlp)) as tlp
from members m join entities e on e.id = m.entity_id join observations o on o.seq = m.observation
    join sources c on c.name = o.source left join normalized n on n.seq = o.seq, jsonb_each(o.fields) f,
    lateral (select case
        when c.kind = 'reference' then lower(f.value::text)
        when f.key = 'actor' then n.actor
        when f.key = 'sector' then n.sector
        -- The attack date of a claim is the time of the post.
        when f.key in ('occurred', 'discovered') then case when c.kind <> 'claim' then left(f.value #>> '{}', 10) end
        when jsonb_typeof(f.value) = 'number' then lpad(f.value::text, 20, '0')
        else lower(f.value::text)
    end collate "C" as low) compared,
    lateral (select case
        when c.kind = 'reference' then low
        when f.key in ('occurred', 'discovered') then low || '~'
        when jsonb_typeof(f.value) = 'number' then lpad(round(f.value::numeric * 1.1)::text, 20, '0')
        else low
    end collate "C" as high) widened
where e.records > 1 and e.golden ? f.key and low is not null and not exists (
    select from multi_valued v where v.attribute = f.key and coalesce(v.entity_type, e.type) = e.type)
group by m.entity_id, m.entity_type, f.key
having count(distinct o.source) > 1 and max(low) > min(high);
