-- The records of each entity that a merge joined. Undoing the merge needs them if a split has come in between.
create table merged_sides (
    action uuid not null,
    records uuid[] not null
);
create index on merged_sides (action);
