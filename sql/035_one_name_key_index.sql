-- The index on the whole of `name_key` serves the same searches.
drop index normalized_left_idx;
