-- The keys under which screening files the spellings of `normalized`, so that it reads only those that it looks up.
-- The table is either empty or in step with `normalized`.
create table spelling_keys (
    key text collate "C" not null,
    -- For the core of a name, its words.
    words text[] collate "C",
    observations bigint[] not null
);
create index on spelling_keys (left(key, 64));
create index spelling_key_words on spelling_keys using gin (words) where words is not null;
-- For finding misspellings by their first letter and their end.
create index on spelling_keys (left(left(key, 1) || reverse(key), 64));
create index on spelling_keys (left(left(words[1], 1) || reverse(words[1]), 64));

drop function other_keys cascade;
drop index normalized_length_idx;

-- Without its bookmark, the next normalising fills the table. Stored look-ups hold hashes of the keys.
delete from report_bookmarks where step = 'normalize';
delete from matching_bookmark;
