-- The organisations that own a supplier, as its sheet gives them.
alter table suppliers add column parents text[] not null default '{}';
