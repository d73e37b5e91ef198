-- How many observations of each type a source has, so that no run or page need count them all.
create table observation_counts (
    source text not null references sources,
    type text not null,
    observations bigint not null,
    primary key (source, type)
);
insert into observation_counts select source, type, count(*) from observations group by source, type;

-- The next resolve fills it again, with a tally of victims.
delete from event_tallies;
