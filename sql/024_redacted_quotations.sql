-- Redaction also reaches free text that quotes a redacted value: reasons, aliases and quarantined rows.

-- The trigger's arguments name the columns that may change. Each change must put a redaction's mark in the text.
create function allow_only_redacted_text() returns trigger language plpgsql as $$
declare
    changed text;
begin
    for changed in select key from jsonb_each(to_jsonb(new)) where value <> to_jsonb(old) -> key loop
        -- A generated column has no value yet in `new`.
        continue when changed = 'subject';
        if not changed = any(tg_argv) or not exists (
            select from threatres.redactions where strpos(to_jsonb(new) ->> changed, format('[redacted %s]', record_id)) > 0
        ) then
            raise exception '% is append-only: UPDATE refused', tg_table_name using errcode = 'restrict_violation';
        end if;
    end loop;
    return new;
end $$;

create or replace trigger append_only before truncate on decisions execute function refuse_change();
create trigger only_redaction before update on decisions
    for each row execute function allow_only_redacted_text('reason', 'value');
create or replace trigger append_only before delete or truncate on redactions execute function refuse_change();
create trigger only_redaction before update on redactions
    for each row execute function allow_only_redacted_text('reason');

-- What stands in place of a quarantined row that was redacted, should its source send the row again.
create table redacted_quarantine (
    excerpt_digest bytea primary key,
    reason text not null,
    excerpt text not null
);

create function redact_quarantined_row() returns trigger language plpgsql as $$
declare
    redacted threatres.redacted_quarantine;
begin
    select * into redacted from threatres.redacted_quarantine
    where excerpt_digest = sha256(convert_to(new.excerpt, 'UTF8'));
    if found then
        new.reason := redacted.reason;
        new.excerpt := redacted.excerpt;
    end if;
    return new;
end $$;
create trigger stays_redacted before insert on quarantine for each row execute function redact_quarantined_row();
