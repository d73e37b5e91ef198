-- Alerts follow records, each clearance has its own matches and alerts, and a watchlist can belong to a group.

create function clearances_from(lowest tlp) returns tlp[] language sql stable return enum_range(lowest, null);
create function is_for_reader(readers tlp[]) returns boolean language sql stable
return coalesce(nullif(current_setting('threatres.clearance', true), ''), 'red')::tlp = any(readers);

alter table watchlists
    -- Only this group's members see it. Null stands for everyone, here and below.
    add column owning_group text,
    add column family_alerts boolean not null default true,
    -- Counts the times that its matches have changed.
    add column generation integer not null default 1,
    -- A digest of all that its matches depended on.
    add column matched_with text not null default '';

alter table suppliers
    -- The newest observation when it was first listed. Its history ends there.
    add column listed_after bigint not null default 0,
    -- The generation of the watchlist in which its matches last changed, and a digest of them.
    add column generation integer not null default 1,
    add column fingerprint bigint not null default 0;

-- How strong the dismissed match was. Null for a dismissal of the first release.
alter table dismissals add column strength smallint;

-- One row for each supplier and victim, or several where clearances see different things.
drop view watchlist_events, watchlist_matches;
alter table supplier_matches
    add column relation text not null default 'possible match',
    add column readers tlp[],
    -- The sources that the match rests on.
    add column sources text[] not null default '{}',
    -- The victim's records that concern the supplier, and those that a dismissal takes out.
    add column records uuid[] not null default '{}',
    add column dismissed uuid[] not null default '{}';
update supplier_matches s set readers = clearances_from(tlp),
    relation = case status when 'hit' then 'own' else relation end,
    records = record_id || array(
        select other.record_id from members own join members other using (entity_id)
        where own.record_id = s.record_id and own.entity_type = 'victim' and other.record_id <> s.record_id);
alter table supplier_matches alter column readers set not null;
create index on supplier_matches (watchlist, supplier_key);
drop index supplier_matches_watchlist_idx;

-- `victim_id` is null while the record is not resolved.
create view watchlist_matches as
select s.*, m.entity_id as victim_id
from supplier_matches s left join members m on m.record_id = s.record_id and m.entity_type = 'victim'
where s.records <> '{}' and is_for_reader(s.readers);

create view watchlist_events as
select distinct s.watchlist, m.entity_id as event_id, s.supplier, s.status, s.tlp, s.relation, s.sources
from supplier_matches s join members m on m.record_id = any(s.records) and m.entity_type = 'event'
where is_for_reader(s.readers);

alter table alerts
    add column owning_group text,
    add column readers tlp[],
    add column sources text[] not null default '{}';
-- The first release could quote any record of the victim, and marked only those of the incident.
update alerts a set tlp = greatest(tlp, (
    select max(s.tlp) from members own join members other using (entity_id)
        join observations o on o.record_id = other.record_id join sources s on s.name = o.source
    where own.record_id = (a.data ->> 'thread')::uuid and own.entity_type = 'victim' and o.collected_at < a.raised_at));
update alerts set readers = clearances_from(tlp),
    sources = array(select distinct jsonb_path_query(data, 'strict $.**.sources[*]', '{}', true) #>> '{}');
alter table alerts alter column readers set not null;

-- The alerts as they were written for the reader's clearance.
create view alert_log as select * from alerts where is_for_reader(readers);

alter table outbox
    add column owning_group text,
    add column sources text[] not null default '{}',
    add column link text;
update outbox set sources = array(select distinct jsonb_path_query(data, 'strict $.**.sources[*]', '{}', true) #>> '{}');

-- What an audience has been told about one incident at one supplier: an alert, with its updates.
create table alert_threads (
    watchlist text not null,
    channel text not null,
    supplier_key text not null,
    id uuid not null,
    -- What the last message said and how it was marked, for a correction to quote.
    summary text not null,
    tlp tlp not null,
    -- By record id: what the record stated, and how it matched.
    records jsonb not null,
    foreign key (watchlist, channel) references audiences on delete cascade
);
create index on alert_threads (watchlist, channel, supplier_key);

insert into alert_threads
select a.watchlist, a.channel, supplier.key, (told.entry -> 'records' ->> 0)::uuid, told.entry ->> 'summary',
    coalesce(nullif(told.entry ->> 'tlp', ''), 'clear')::tlp,
    jsonb_object_agg(n.record_id, jsonb_build_object(
        'relation', case supplier.value when 'hit' then 'own' else 'possible match' end,
        'is_repeat', false,
        'kind', s.kind,
        'source', s.name,
        'name_key', n.name_key,
        'masked', n.masked or not (told.entry -> 'named')::boolean,
        'actor', coalesce(n.actor, ''),
        'when', coalesce(to_char(n.date,
            case n.date_precision when 'year' then 'YYYY' when 'month' then 'YYYY-MM' else 'YYYY-MM-DD' end), ''),
        'is_breach_date', coalesce(n.date_meaning in ('breach', 'discovery'), false),
        'reported', coalesce(o.fields ->> 'reported', ''),
        'first_seen', to_char(o.collected_at, 'YYYY-MM-DD')))
from audiences a
    cross join jsonb_array_elements(a.told) with ordinality told (entry, position)
    cross join jsonb_each_text(told.entry -> 'statuses') supplier
    cross join jsonb_array_elements_text(told.entry -> 'records') listed (record_id)
    join observations o on o.record_id = listed.record_id::uuid
    join normalized n using (seq)
    join sources s on s.name = o.source
-- A filing that a correction took back stayed in the list of records.
where s.kind <> 'notice' or (told.entry -> 'filed')::boolean
group by a.watchlist, a.channel, supplier.key, told.position, told.entry;

alter table audiences
    drop column told,
    drop column inputs,
    alter column revision set default 0,
    -- The last generation of the watchlist's matches that it has been told all about.
    add column generation integer not null default 0,
    -- A digest of the rules that it was last told under. Null until its first run.
    add column rules text;
update audiences set rules = 'the first release';

-- Lists, suppliers and channels that no alert run has seen yet. Their history ends at the list's last import.
create temporary table last_imports as
select name as watchlist, (select coalesce(max(seq), 0) from observations where collected_at <= imported_at) as seq
from watchlists;
update suppliers s set listed_after = i.seq from last_imports i
where i.watchlist = s.watchlist
    and s.revision > coalesce((select revision from audiences where (watchlist, channel) = (s.watchlist, '')), 0);
insert into audiences (watchlist, channel, clearance, last_observation)
select w.name, channel, 'red',
    greatest(i.seq, (select last_observation from audiences where (watchlist, channel) = (w.name, '')))
from watchlists w join last_imports i on i.watchlist = w.name, unnest(w.channels || ''::text) channel
on conflict do nothing;
drop table last_imports;
