-- An actor that does not extort is tied to incidents too, unless a leak site goes by its name.
alter table threat_names add column may_claim boolean not null default true;

create view actor_ties as
select distinct entity_id, actor from threat_names n
where actor is not null
    and (may_claim or not exists (select from events e where e.actor = n.actor and 'claim' = any(e.kinds)));

create or replace view event_entities as
select distinct e.id as event_id, t.entity_id from events e join actor_ties t using (actor);
