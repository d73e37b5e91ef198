-- The user's own settings that can regroup records, apart from the rules that come with a release.
-- Null for a run of the first release, which kept only the digest of both, in `rules`.
alter table resolves add column settings jsonb;
update resolves set settings = '{}' where scope <> 'incidents';
