-- Syncs from a git repository, a folder, a Confluence space and a mailbox, and their state in chat.

alter table syncs
    -- The part of a repository that it follows.
    add column folder text not null default '',
    -- Where its files can be opened.
    add column url text,
    drop constraint syncs_kind_check,
    add constraint syncs_kind_check check (
        kind in ('notion', 'drive', 'repository', 'folder', 'confluence', 'mailbox', 'git')),
    drop constraint syncs_check,
    add constraint syncs_check check (kind = 'repository' or (kind = 'git') = (branch is not null));
drop index syncs_kind_address_scope_ids_idx;
create unique index on syncs (kind, address, folder, scope_ids) where kind <> 'git';

-- How to find one that was skipped: a file's path, a page's link by id, or when a mail arrived.
alter table sync_items add column place text;

-- An item's id is what follows the third slash, so an address that holds slashes is hashed.
create or replace function sync_origin(s syncs) returns text language sql immutable
return s.kind || '://' || case when s.kind in ('notion', 'drive', 'git') then s.address
    else encode(sha256(convert_to(s.address || E'\n' || s.folder, 'utf8')), 'hex') end || '/';

-- Under a name already in use, it changes the owner, the period, the links, a repository's branch
-- and what an export holds.
create or replace function set_sync(given jsonb, scope_names text[]) returns void
language plpgsql security definer set search_path from current as $$
declare
    wanted syncs := jsonb_populate_record(null::syncs, given);
    twin text;
begin
    wanted.scope_ids := array(select distinct scope_to_import_into(n) from unnest(scope_names) as n);
    wanted.folder := coalesce(wanted.folder, '');
    perform pg_advisory_xact_lock(hashtext('syncs'), 0);
    select name into twin from syncs
    where (kind, address, folder) = (wanted.kind, wanted.address, wanted.folder)
      and case kind when 'git' then branch = wanted.branch else scope_ids = wanted.scope_ids end;
    if lower(twin) <> lower(wanted.name) then
        perform refuse(409, format('"%s" already does that.', twin));
    elsif twin is null and exists (select from syncs where lower(name) = lower(wanted.name)) then
        perform refuse(409, format('The name "%s" is taken.', wanted.name));
    end if;
    insert into syncs (name, kind, address, branch, folder, url, scope_ids, all_shared, owner_id,
                       period)
    values (wanted.name, wanted.kind, wanted.address, wanted.branch, wanted.folder, wanted.url,
            wanted.scope_ids, wanted.all_shared, wanted.owner_id, wanted.period)
    on conflict (lower(name)) do update
    -- A run under way loses its lease, and with it any scope that was taken out.
    set scope_ids = excluded.scope_ids, all_shared = excluded.all_shared,
        branch = coalesce(excluded.branch, syncs.branch), url = coalesce(excluded.url, syncs.url),
        owner_id = excluded.owner_id, period = excluded.period, due_at = clock(), lease = null;
    perform audit('sync.set', given || jsonb_build_object('scopes', scope_names));
end $$;

-- Hands a sync the documents that were imported from a folder, with their approvals. Its next run
-- updates or removes each. Ids are made as in sync/sources/file_tree.py. Returns how many.
create function adopt_imported(wanted text, under text) returns bigint
language sql security definer set search_path from current
begin atomic
    with imported as (
        select r.id, r.scope_id, sync_origin(s) || (
            select string_agg(left(encode(sha256(convert_to(part, 'utf8')), 'hex'), 16), '-' order by n)
            from string_to_table(inside, '/') with ordinality as p (part, n)) as origin
        from syncs as s
        join records as r on r.scope_id = s.scope_ids[1] and starts_with(r.origin, under),
        substr(r.origin, length(under) + 1) as inside
        where lower(s.name) = lower(wanted) and s.kind in ('folder', 'repository')
          -- An import reads archives and mailboxes of any size, and a sync might not bring them back.
          and r.kind = 'document' and r.found_in is null and r.outside is distinct from 'mail'
          and inside !~* '\.zip/|(^|/)\.'
    ), doubled as (
        delete from records as r using imported as i
        where r.id = i.id and exists (
            select from records as own where (own.scope_id, own.origin) = (i.scope_id, i.origin))
        returning r.id
    ), adopted as (
        update records as r set origin = i.origin from imported as i
        where r.id = i.id and r.id not in (select id from doubled)
    )
    select count(*) from imported;
end;

create or replace function report_late_syncs() returns void
language sql security definer set search_path from current
begin atomic
    select report_sync(s, format('is over an hour late. Check that the %s worker is running.',
                                 case kind when 'git' then 'index' else 'sync' end))
    from syncs as s
    where due_at < clock() - interval '1 hour' and not exists (
        select from blockers where key = 'sync:' || s.id and agent_id is null
          and coalesce(resolved_at, 'infinity') > clock() - interval '1 day'
          and coalesce(resolved_at, 'infinity') > s.due_at);
end;

drop function synced_items;
-- With no version where it must be fetched again: its records are gone, or for a week it has been
-- skipped or, since Notion does not date every change, has not been read there.
create function synced_items(token text)
returns table (id text, version text, children text[], skipped text, place text, stored boolean)
language plpgsql security definer set search_path from current as $$
declare
    s syncs := held_sync(token);
begin
    return query
    select coalesce(i.id, held.item),
           case when i.stored and held.item is null then null
                when (s.kind <> 'notion' and i.stored) or i.fetched_at > clock() - interval '7 days'
                then i.version end,
           coalesce(i.children, '{}'), i.skipped, i.place, held.item is not null
    from (select * from sync_items where sync_id = s.id) as i
    -- A crash can leave a record that was never noted.
    full join (
        select distinct split_part(coalesce(found_in, origin), '/', 4) as item from records
        where scope_id = s.scope_ids[1] and starts_with(coalesce(found_in, origin), sync_origin(s))
    ) as held on held.item = i.id;
end $$;

create or replace function note_synced(token text, given jsonb) returns void
language sql security definer set search_path from current
begin atomic
    insert into sync_items (sync_id, id, version, children, stored, skipped, place)
    select s.id, i.id, i.version, i.children, i.stored, i.skipped, i.place
    from held_sync(token) as s, jsonb_populate_record(null::sync_items, given) as i
    on conflict (sync_id, id) do update
    set version = excluded.version, children = excluded.children, stored = excluded.stored,
        skipped = excluded.skipped, place = excluded.place, fetched_at = clock();
end;

-- Every sync and export, for an admin or the operator.
create function list_syncs()
returns table (id bigint, name text, kind text, address text, branch text, folder text,
               scopes text[], all_shared boolean, owner text, period interval, running boolean,
               due_at timestamptz, failures integer, worked_at timestamptz, outcome text)
language plpgsql stable security definer set search_path from current as $$
begin
    if not managing() then
        perform refuse(403, 'Only an admin may do that.');
    end if;
    return query
    select s.id, s.name, s.kind, s.address, s.branch, s.folder,
           array(select c.name from scopes as c where c.id = any(s.scope_ids) order by c.name),
           s.all_shared, p.name, s.period, s.lease is not null and s.due_at > clock(), s.due_at,
           s.failures, s.worked_at, s.outcome
    from syncs as s join people as p on p.id = s.owner_id order by s.name;
end $$;

-- Makes it due, unless it is running: `due_at` is then the end of its lease.
create function hasten_sync(wanted bigint) returns void
language plpgsql security definer set search_path from current as $$
declare
    hastened text;
begin
    if not managing() then
        perform refuse(403, 'Only an admin may do that.');
    end if;
    update syncs set due_at = least(due_at, clock())
    where id = wanted and (lease is null or due_at <= clock()) returning name into hastened;
    if found then
        perform audit('sync.hastened', jsonb_build_object('name', hastened));
    end if;
end $$;

grant execute on function adopt_imported to scrubjay_operator;
grant execute on function synced_items to scrubjay_importer;
grant execute on function list_syncs, hasten_sync to scrubjay_operator, scrubjay_gateway;
