-- Passages that were cut and stemmed by earlier rules are renewed in the background.

-- The rules that a passage was made by. Pieces that name none, shelved ones too, are of the first.
alter table passages add edition integer not null default 1;
create index passages_outdated on passages (id) where edition < 2;

create or replace function add_passages(scope bigint, of_record bigint, of_version bigint,
                                        whole text, pieces jsonb)
returns void language plpgsql as $$
declare
    -- Fixed-width, so that each cut costs its own length rather than a scan from the start.
    points integer[] := array(select ascii(c) from unnest(string_to_array(whole, null)) as c);
begin
    with piece as materialized (
        select nextval('passages_id_seq') as id, p.*,
               (select coalesce(sum(value::integer), 0) from jsonb_each_text(terms)) as length
        from jsonb_to_recordset(pieces) as p (start integer, "end" integer, line integer, place jsonb,
                                              heading text, speaker text, context text, terms jsonb,
                                              edition integer)
    ), added as (
        insert into passages (id, scope_id, record_id, version_id, start, text, line, heading,
                              speaker, context, length, place, edition)
        overriding system value
        select id, scope, of_record, of_version, start,
               (select string_agg(chr(c), '') from unnest(points[start + 1:"end"]) as c),
               line, heading, speaker, context, length, place, coalesce(edition, 1)
        from piece
    )
    insert into postings (term, passage_id, scope_id, count, length)
    select key, id, scope, value::integer, length from piece, jsonb_each_text(terms);
end $$;

-- `in_table` names the record of a passage that holds rows of a Markdown table.
create function outdated_passages(most integer)
returns table (id bigint, heading text, context text, in_table bigint)
language sql stable security definer set search_path from current
begin atomic
    select p.id, heading, context,
           case when kind = 'document' and line > 0 and place is null and p.text ~ '(^|\n)\s*\|'
                then record_id end
    from passages as p left join records as r on r.id = record_id
    where edition < 2 order by p.id limit most;
end;

create function outdated_record(wanted bigint) returns table (title text, text text, sha256 bytea)
language sql stable security definer set search_path from current
begin atomic
    select title, text, sha256 from records
    where id = wanted and exists (select from passages where record_id = wanted and edition < 2);
end;

-- Does nothing to a record that has changed since it was read, as that has renewed it.
create function renew_record(wanted bigint, as_read bytea, pieces jsonb) returns void
language plpgsql security definer set search_path from current as $$
begin
    perform lock_import(scope_id) from records where id = wanted;
    perform index_record(wanted, pieces) from outdated_record(wanted) where sha256 = as_read;
end $$;

-- In place, so that a passage keeps its vector, and one that is removed meanwhile stays removed.
create function renew_terms(terms_by_passage jsonb) returns void
language plpgsql security definer set search_path from current as $$
declare
    held bigint[] := array(
        select id from passages
        where id = any(array(select jsonb_object_keys(terms_by_passage)::bigint)) and edition < 2
        for no key update skip locked);
begin
    update passages set edition = 2 where id = any(held);
    delete from postings where passage_id = any(held);
    insert into postings (term, passage_id, scope_id, count, length)
    select key, id, scope_id, value::integer, length
    from passages, jsonb_each_text(terms_by_passage -> id::text) where id = any(held);
end $$;

create or replace function work_due(model text)
returns table (escalation timestamptz, delivery timestamptz, indexing boolean, stalled boolean)
language sql stable security definer set search_path from current
begin atomic
    select least((select min(due_at) from blockers where due_at <= clock()),
                 (select min(due_at) from heartbeats where due_at <= clock())),
           (select min(due_at) from deliveries as due
            where due_at <= clock() and not exists (
                select from deliveries
                where (route, address) = (due.route, due.address) and leased_until > clock())),
           exists (select from passages
                   where (embedded_by < model or embedded_by > model) and embed_at <= clock())
           or exists (select from passages where edition < 2),
           exists (select from blockers
                   where agent_id is null and key = 'stalled' and status <> 'resolved');
end;

-- What the admins of a team that has upgraded are still to be told, if it concerns them.
create table upgrade_notices (topic text primary key, summary text not null);
alter table upgrade_notices enable row level security;
create policy nobody on upgrade_notices using (false);
insert into upgrade_notices
select 'llm-reader',
       'Since this upgrade, more text goes to your language model. For every question it now gets '
       'up to 32,000 characters of what search finds, with headings, authors and dates, where it '
       'used to get a few quotes. Scopes that forbid an outside model still send nothing. To send '
       'less, lower SCRUBJAY_LLM_CONTEXT or run `scrubjay scope outside-llm SCOPE forbid`.'
where exists (select from people);

-- Once: as a blocker, so that it climbs until an admin has seen it. Returns what was said.
create function give_upgrade_notice(wanted text, concerns_them boolean) returns text
language plpgsql security definer set search_path from current as $$
declare
    said text;
begin
    delete from upgrade_notices where topic = wanted returning summary into said;
    if said is null or not concerns_them then
        return null;
    end if;
    perform report_trouble('upgrade:' || wanted, said);
    return said;
end $$;

grant execute on function outdated_passages, outdated_record, renew_record, renew_terms
to scrubjay_worker;
grant execute on function give_upgrade_notice to scrubjay_api;
