-- A search for typos wants only some lengths, and most texts with a common ending have others.
drop index spellings_left_idx, spellings_left_idx1;
create index on spellings (left(text, 64), length(text));
create index on spellings (left(reverse(text), 64), length(text)) where is_compared;

-- Each masked title now has a key of its own. Without its bookmark, the next normalising fills the table.
delete from spelling_keys;
delete from report_bookmarks where step = 'normalize';
