-- The word "verdict" is kept for decisions on identity. This table says whether each source, check, step and run works.
alter table verdicts rename to operation_statuses;
alter table operation_statuses rename column judged_at to run_ended_at;
alter index verdicts_pkey rename to operation_statuses_pkey;
