-- Mending a wrong answer that came from a document or a message.

-- By hash and origin, so that it holds no words and outlasts a fresh import of the same text.
create table outdated_quotes (
    scope_id bigint references scopes,
    origin_md5 text,
    text_md5 text,
    primary key (scope_id, origin_md5, text_md5)
);
alter table outdated_quotes enable row level security;
create policy readable on outdated_quotes for select using (scope_id in (select readable_scopes()));
grant select on outdated_quotes to scrubjay_api, scrubjay_gateway, scrubjay_operator;

create or replace view cited_passages with (security_invoker = true) as
select p.id, p.record_id, v.memory_id, p.start, p.text, p.line, p.heading, p.speaker, p.context,
       p.place, coalesce(r.title, '') as title, coalesce(r.source, 'memory') as source,
       coalesce(r.url, v.url) as url, coalesce(p.speaker, r.author, v.proposed_by) as author,
       coalesce(r.dated_at, r.imported_at, d.decided_at) as date,
       r.id is not null and r.dated_at is null as date_is_import,
       scopes.name as scope, coalesce(r.kind, v.kind) as kind,
       case when checked.version_id is not null then 'verified'
            when d.outcome = 'approved' or r.approved_sha256 = r.sha256 then 'approved'
            else 'unreviewed' end as standing,
       coalesce(r.outside, v.outside) as outside, v.valid_until,
       exists (select from official_sources as o where o.scope_id = p.scope_id
               and starts_with(r.source || '/', o.source || '/')) as official
from passages as p
join scopes on scopes.id = p.scope_id
left join records as r on r.id = p.record_id
left join versions as v on v.id = p.version_id
left join decisions as d on d.version_id = p.version_id
left join verifications as checked on checked.version_id = p.version_id
where coalesce(v.valid_until <= clock(), false) = (setting('expired') is not null)
  and not exists (select from outdated_quotes as o
                  where (o.scope_id, origin_md5, text_md5) = (p.scope_id, md5(r.origin), md5(p.text)));

-- Whoever uploaded it or said it.
create function keeper_of(held records) returns bigint
language sql stable
return (select coalesce(merged_into, id) from people where id = coalesce(
    substring(held.origin from '^upload:person-(\d+)/')::bigint,
    (select owner_id from agents where id = substring(held.origin from '^upload:agent-(\d+)/')::bigint),
    held.speaker_id,
    (select person_id from messages join identities
     on address = account and starts_with(messages.origin, route || ':') where record_id = held.id)));

create function may_mend(wanted bigint) returns boolean
language sql stable security definer set search_path from current
return exists (
    select from records where id = wanted and holds(current_person(), scope_id, case
        when keeper_of(records) = current_person() then 'contributor' else 'approver' end::role));

-- `how` is `outdated` (the passages named), `restored` (all of them) or `removed`.
create function mend_record(wanted bigint, how text, passage_ids bigint[]) returns void
language plpgsql security definer set search_path from current as $$
declare
    held records := (select records from records where id = wanted and may_mend(id));
begin
    if held.id is null then
        perform refuse(404, 'That document is gone, or it is not yours to change.');
    elsif how = 'restored' then
        delete from outdated_quotes where (scope_id, origin_md5) = (held.scope_id, md5(held.origin));
    elsif how = 'outdated' or not starts_with(held.origin, 'upload:') then
        -- An import or a sync brings a removed document back, but not into answers.
        insert into outdated_quotes
        select held.scope_id, md5(held.origin), md5(text) from passages
        where record_id = wanted and (how = 'removed' or id = any(passage_ids))
        on conflict do nothing;
    end if;
    if how = 'removed' then
        perform lock_import(held.scope_id);
        delete from records where id = wanted;
    end if;
    perform audit('record.' || how, jsonb_build_object('id', wanted, 'via', deciding_via()));
end $$;

create function approver_of_record(wanted bigint) returns text
language sql stable security definer set search_path from current
return (select name_of(approved_by) from records
        where id = wanted and approved_sha256 = sha256 and scope_id in (select readable_scopes()));

create function uploader_of_record(wanted bigint) returns text
language sql stable security definer set search_path from current
return (select name_of(keeper_of(records)) from records
        where id = wanted and starts_with(origin, 'upload:') and scope_id in (select readable_scopes()));

create or replace function upload_record(scope_name text, given jsonb, pieces jsonb) returns text
language plpgsql security definer set search_path from current as $$
declare
    scope text := scope_to_upload_into(scope_name);
    prefix text := upload_prefix();
    own_name text := given ->> 'origin';
    said jsonb := given -> 'said';
begin
    -- The source is set here too: under another folder's name it could pass for official.
    given := given || jsonb_build_object(
        'origin', prefix || (given ->> 'origin'), 'found_in', prefix || (given ->> 'found_in'),
        'source', 'uploads/' || (given ->> 'source'),
        'kind', case when said <> 'null' then 'thread' else 'document' end);
    if said <> 'null' then
        return keep_message(scope, given || jsonb_build_object('said', said || jsonb_build_object(
            'conversation', prefix || (said ->> 'conversation'),
            'parent', prefix || (said ->> 'parent'))), pieces);
    end if;
    -- The same file under another name, or from another person, is kept once. A twin within an
    -- earlier version of this upload does not count, since that is about to go.
    if not exists (select from records join scopes on scopes.id = scope_id
                       where name = scope and origin = given ->> 'origin')
       and exists (select from records join scopes on scopes.id = scope_id
                   where name = scope and sha256 = sha256(convert_to(given ->> 'text', 'utf8'))
                     and starts_with(origin, 'upload:') and records.kind = 'document'
                     and not starts_with(origin, prefix || split_part(own_name, '/', 1) || '/'))
    then
        return 'unchanged';
    end if;
    return store_record(scope, given, pieces);
end $$;

-- Gives what was just uploaded the address at which the file itself can be opened.
create function link_upload(scope_name text, under text, link text) returns void
language sql security definer set search_path from current
begin atomic
    update records set url = link
    where scope_id = (select id from scopes where name = scope_to_upload_into(scope_name))
      and starts_with(coalesce(found_in, origin) || '/', upload_prefix() || under) and url is null;
end;

create table official_hints (
    version_id bigint references versions,
    passage_id bigint references passages on delete cascade,
    primary key (version_id, passage_id)
);
create index on official_hints (passage_id);
alter table official_hints enable row level security;
create policy readable on official_hints for select using (
    exists (select from versions where id = version_id)
    and exists (select from passages where id = passage_id));
grant select on official_hints to scrubjay_api, scrubjay_gateway, scrubjay_operator;

create function add_official_hints(version bigint, passage_ids bigint[]) returns void
language sql security definer set search_path from current
begin atomic
    insert into official_hints
    select v.id, p.id from versions as v, passages as p
    where v.id = version and v.xmin = xid(pg_current_xact_id()) and p.id = any(passage_ids[:2])
      and p.scope_id in (select scope_id from current_roles())
    on conflict do nothing;
end;

-- Cards that quote a passage lose it when the passage goes.
create function hint_gone() returns trigger
language plpgsql security definer set search_path from current as $$
begin
    perform redraw(old.version_id, null);
    return null;
end $$;
create trigger gone after delete on official_hints for each row execute function hint_gone();

grant execute on function may_mend, mend_record, approver_of_record, uploader_of_record, link_upload
to scrubjay_gateway;
grant execute on function add_official_hints to scrubjay_api, scrubjay_gateway, scrubjay_operator;
