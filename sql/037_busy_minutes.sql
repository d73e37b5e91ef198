-- The most posts of the day that have one minute, so that a run reads the minutes of only a few days.
alter table posting_days add column most_at_once integer;
update posting_days set most_at_once = (
    select coalesce(max(posts), 0) from (
        select count(*) as posts from unnest(string_to_array(minutes, ',')) minute where minute <> '' group by minute) m);
alter table posting_days alter column most_at_once set not null;
