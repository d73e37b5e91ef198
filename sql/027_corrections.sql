-- A person's correction of one value is a decision. Its `value` reads like `country=DE`.
alter table decisions
    drop constraint decisions_verdict_check,
    add constraint decisions_verdict_check
        check (verdict in ('same', 'different', 'kept', 'alias', 'junk', 'tied', 'untied', 'corrected')),
    add check (verdict <> 'corrected' or (tier = 'human' and value is not null));

-- A correction stays in force until it is undone. Summaries take the latest one of each field.
create or replace view decisions_in_force as
select * from decisions d
where undoes is null and not exists (select from decisions u where u.undoes = d.id) and not exists (
    select from decisions later
    where later.subject = d.subject and (later.tier, later.decided_at, later.id) > (d.tier, d.decided_at, d.id)
        and later.verdict <> 'corrected'
        and later.undoes is null and not exists (select from decisions u where u.undoes = later.id));
