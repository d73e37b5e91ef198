-- Counts read it for every incident that has both a claim and a filing.
alter table events add column days_to_filing integer;
alter table lower_events add column days_to_filing integer;

-- So that counts are right before the next resolve, which may be held.
update events e set days_to_filing = (
    -- The day is added to its month, since a date such as 30 February must not stop the upgrade.
    select min((left(reported, 8) || '01')::date + substr(reported, 9, 2)::int - 1)
            filter (where s.kind = 'notice' and reported ~ '^[12][0-9]{3}-(0[1-9]|1[0-2])-[0-9]{2}')
        - min(n.date) filter (where s.kind = 'claim' and n.date_precision in ('day', 'second'))
    from members m join observations o on o.seq = m.observation join sources s on s.name = o.source
        join normalized n on n.seq = m.observation, jsonb_extract_path_text(o.fields, 'reported') reported
    where m.entity_id = e.id)
where kinds @> '{claim,notice}' and date_meaning <> 'upper_bound';
