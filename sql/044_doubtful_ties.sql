-- Set for a match that is only like one of the supplier's relatives. A new release matches every supplier again.
alter table supplier_matches add column is_doubtful_tie boolean not null default false;

drop view watchlist_matches;
create view watchlist_matches as
select s.*, m.entity_id as victim_id
from supplier_matches s left join members m on m.record_id = s.record_id and m.entity_type = 'victim'
where s.records <> '{}' and is_for_reader(s.readers);
