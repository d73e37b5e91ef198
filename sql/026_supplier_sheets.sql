-- A supplier keeps the user's own columns, a change of the list can be undone, and a report can be sent monthly.

-- The other cells of its row, by heading. Unlike jsonb, json keeps the order of the columns.
alter table suppliers add column own_columns json not null default '{}';

-- Each watchlist's suppliers as they were before its last change.
create table former_suppliers (
    watchlist text not null references watchlists on delete cascade,
    key text not null,
    revision integer not null,
    listed_after bigint not null,
    own_columns json not null,
    names text[] not null,
    domains text[] not null,
    parents text[] not null,
    primary key (watchlist, key)
);

alter table watchlists add column report_channels text[] not null default '{}';

-- An HTML file that goes with an e-mail. It is dropped once the message has been sent.
alter table outbox add column attachment text;
