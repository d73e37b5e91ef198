-- The highest marking that a record on which the row rests states for itself. Null if none does.
alter table vendor_members add column tlp tlp;
