-- How many observations each source has, so that an hourly run need not count them all.
create table observation_counts (
    source text primary key references sources,
    observations bigint not null
);
insert into observation_counts select source, count(*) from observations group by source;
