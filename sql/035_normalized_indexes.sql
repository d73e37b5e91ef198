-- The index on the whole of `name_key` serves the same searches.
drop index normalized_left_idx;

-- For counting the posts of the days that have changed.
create index on normalized (actor, date) where actor is not null and date_meaning = 'posting';
-- Without its bookmark, the next normalising counts the bulk loads of all days.
delete from report_bookmarks where step = 'normalize';
