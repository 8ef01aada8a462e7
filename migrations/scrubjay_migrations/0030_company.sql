-- No long write makes a short one wait, and no routine step goes over everyone.

-- A scope's size is the sum of its rows. A writer takes one that nobody holds, or adds one.
alter table scope_sizes drop constraint scope_sizes_pkey,
                        add id bigint generated always as identity primary key;
create index on scope_sizes (scope_id);

create or replace function count_passages() returns trigger language plpgsql as $$
declare
    sign integer := case tg_op when 'INSERT' then 1 else -1 end;
    delta record;
begin
    for delta in select scope_id, sign * count(*) as passages, sign * sum(length) as terms
                 from changed group by scope_id loop
        update scope_sizes set passages = passages + delta.passages, terms = terms + delta.terms
        where id = (select id from scope_sizes where scope_id = delta.scope_id
                    limit 1 for no key update skip locked);
        if not found then
            insert into scope_sizes values (delta.scope_id, delta.passages, delta.terms);
        end if;
    end loop;
    return null;
end $$;

-- Held while one record is stored. A scope's messages, which lead one another, have `lock_import`.
create function lock_origin(scope bigint, origin text) returns void language sql
return pg_advisory_xact_lock(hashtext('origin'), hashtext(scope || origin));

-- Past this, a date in some time zone has five digits, and cannot be read back.
update people set away_until = '9999-01-01' where away_until > '9999-01-01';

create or replace function store_record(scope_name text, given jsonb, pieces jsonb) returns text
language plpgsql security definer set search_path from current as $$
declare
    incoming records := jsonb_populate_record(null::records, given);
    held records;
begin
    incoming.scope_id := scope_to_import_into(scope_name);
    incoming.sha256 := sha256(convert_to(incoming.text, 'utf8'));
    incoming.cut_sha256 := sha256(convert_to(pieces::text, 'utf8'));
    if buried('text', incoming.text) or buried('origin', incoming.origin) then
        perform refuse(400, 'an admin has erased it');
    elsif incoming.dated_at not between '0001-01-01 UTC' and '9999-12-31 23:59:59 UTC' then
        incoming.dated_at := null;
    end if;
    -- Two imports of one folder would otherwise both add each file.
    perform lock_origin(incoming.scope_id, incoming.origin);
    select * into held from records where scope_id = incoming.scope_id and origin = incoming.origin;
    if not found and starts_with(incoming.origin, 'file:') then
        -- The same file under the same name is the same record, though its folder has moved.
        perform lock_origin(incoming.scope_id, incoming.source);
        select * into held from records
        where scope_id = incoming.scope_id and sha256 = incoming.sha256
          and source = incoming.source and starts_with(origin, 'file:')
        limit 1;
    end if;

    if held.id is null then
        insert into records (scope_id, origin, found_in, kind, source, title, url, author, dated_at,
                             text, sha256, cut_sha256, outside)
        values (incoming.scope_id, incoming.origin, incoming.found_in, incoming.kind,
                incoming.source, incoming.title, incoming.url, incoming.author, incoming.dated_at,
                incoming.text, incoming.sha256, incoming.cut_sha256, incoming.outside)
        returning * into held;
        perform add_passages(held.scope_id, held.id, null, held.text, pieces);
        perform place_record(held.id);
        return 'added';
    end if;

    incoming.outside := coalesce(incoming.outside, held.outside);
    update records
    set origin = incoming.origin, found_in = incoming.found_in, source = incoming.source,
        title = incoming.title, url = incoming.url, author = incoming.author,
        dated_at = incoming.dated_at, outside = incoming.outside
    where id = held.id
      and (origin, found_in, source, title, url, author, dated_at, outside) is distinct from
          (incoming.origin, incoming.found_in, incoming.source, incoming.title, incoming.url,
           incoming.author, incoming.dated_at, incoming.outside);
    if (held.sha256, held.cut_sha256) = (incoming.sha256, incoming.cut_sha256) then
        return 'unchanged';
    end if;
    update records set text = incoming.text, sha256 = incoming.sha256, imported_at = now()
    where id = held.id and sha256 <> incoming.sha256;
    perform index_record(held.id, pieces);
    return 'changed';
end $$;

create or replace function renew_record(wanted bigint, as_read bytea, pieces jsonb) returns void
language plpgsql security definer set search_path from current as $$
begin
    perform lock_origin(scope_id, origin) from records where id = wanted;
    perform index_record(wanted, pieces) from outdated_record(wanted) where sha256 = as_read;
end $$;

-- As `access` has them, but starting from the few who might be.
create function approvers_of(scope bigint) returns table (person_id bigint, as_admin boolean)
language plpgsql stable as $$
declare
    candidate bigint;
begin
    for candidate in
        select g.person_id from grants as g where scope_id = scope and role = 'approver'
        union select s.person_id from scopes as s where id = scope and s.person_id is not null
        union select id from people where admin
    loop
        return query select distinct a.person_id, a.as_admin from access as a
                     where a.person_id = candidate and scope_id = scope and role = 'approver';
    end loop;
end $$;

create or replace function route_proposal(version bigint) returns void language plpgsql as $$
declare
    scope scopes;
    approvers bigint[];
    as_admins bigint[];
    days numeric;
    in_round integer;
    in_channel text;
    reached boolean;
begin
    perform from memories where id = (select memory_id from versions where id = version)
    for no key update;
    select scopes.* into scope from proposals join scopes on scopes.id = scope_id
    where version_id = version and status = 'pending' and not expired;
    if not found then
        return;
    end if;
    select array_agg(person_id) filter (where not as_admin), array_agg(person_id) filter (where as_admin)
    into approvers, as_admins from approvers_of(scope.id)
    where not scope.second_person or may_decide(person_id, version);
    if approvers is null and as_admins is null then
        perform report_undecidable(version, scope);
        return;
    end if;
    -- Nobody is chased about what they merely said in passing.
    days := (select case when overheard then 0 else extract(epoch from clock() - proposed_at) / 86400 end
             from versions as v join memories as m on m.id = memory_id where v.id = version);
    in_round := case when days < 1 then 0 else 1 + floor(days / 7) end;

    select status into in_channel from deliveries where version_id = version and person_id is null;
    if in_round = 0 and in_channel in ('pending', 'sent') then
        return;
    elsif in_round = 0 and in_channel is null and scope.review_channel is not null then
        insert into deliveries (version_id, route, address, due_at)
        values (version, scope.review_platform, scope.review_channel, clock());
        return;
    end if;

    select bool_or(offer_card(version, null, person, in_round)) into reached
    from unnest(approvers) as person;
    if reached is not true or days >= 3 then
        perform offer_card(version, null, person, in_round) from unnest(as_admins) as person;
    end if;
end $$;

create or replace function route_errand(wanted text) returns void language plpgsql as $$
declare
    e errands;
    reached boolean;
begin
    select * into e from errands where id = wanted and outcome is null;
    if not found then
        return;
    end if;
    if e.to_id is not null and (e.scope_id is null or holds(e.to_id, e.scope_id, 'reader')) then
        reached := offer_card(null, e.id, e.to_id, 0);
    end if;
    if reached is not true and not e.personal then
        select bool_or(offer_card(null, e.id, person_id, 0)) into reached
        from approvers_of(e.scope_id) where not as_admin;
    end if;
    if reached is not true and not e.personal then
        perform offer_card(null, e.id, person_id, 0) from admins
        where e.scope_id is null or holds(person_id, e.scope_id, 'reader');
    end if;
end $$;

drop function route_proposals;

-- Some of the proposals and errands that wait, for `route_again`.
create function waiting_subjects() returns table (version bigint, errand text)
language sql stable security definer set search_path from current
begin atomic
    (select version_id, null from proposals
     where status = 'pending' and not expired
       and version_id = any(array(select id from versions except select version_id from decisions))
     order by random() limit 50)
    union all
    (select null, id from errands where outcome is null and created_at > clock() - interval '7 days'
     order by random() limit 50);
end;

-- Catches up with time, and with people who were granted, linked or removed meanwhile.
-- One to a transaction, since a click on it waits for this to end.
create function route_again(version bigint, errand text) returns void
language plpgsql security definer set search_path from current as $$
begin
    perform from memories where id = (select memory_id from versions where id = version)
    for no key update skip locked;
    if found then
        perform route_proposal(version);
    end if;
    perform from errands where id = errand for no key update skip locked;
    if found then
        perform route_errand(errand);
    end if;
end $$;

-- What a platform last said of each account that belongs to someone.
create function account_statuses(platform text) returns jsonb
language sql stable security definer set search_path from current
return (select coalesce(jsonb_object_agg(address, status), '{}') from identities
        where route = platform and is_chat(route));

-- Up to when nothing that was said to the bot has been missed.
alter table platforms add caught_up_at timestamptz;
grant update (caught_up_at) on platforms to scrubjay_gateway;

create table chat_places (
    platform text not null,
    channel text not null,
    direct boolean not null,
    heard_at timestamptz not null default now(),
    primary key (platform, channel)
);
alter table chat_places enable row level security;
create policy own on chat_places to scrubjay_gateway using (platform = setting('platform'));
grant select, insert, update on chat_places to scrubjay_gateway;
insert into chat_places
select platform, event #>> '{place, channel}', bool_or(event ->> 'kind' = 'dm'), max(received_at)
from chat_events where event ->> 'kind' in ('dm', 'mention') and event #>> '{place, channel}' <> ''
group by 1, 2;

-- Where the bot was spoken to, or sent someone a card, in the last 90 days. The latest first.
create function recent_places() returns table (channel text, direct boolean)
language sql stable security definer set search_path from current
begin atomic
    select channel, bool_or(direct) from (
        select channel, direct, heard_at from chat_places where platform = setting('platform')
        union all
        select channel, true, sent_at from deliveries
        where route = setting('platform') and person_id is not null and channel is not null
    ) as used where heard_at > now() - interval '90 days'
    group by channel order by max(heard_at) desc;
end;

-- Attempts in a row that ended in a crash or an error, rather than in a reply or a wait for one.
alter table chat_events add stumbles integer not null default 0;

grant execute on function waiting_subjects, route_again, accounts_inside to scrubjay_worker;
grant execute on function account_statuses, recent_places to scrubjay_gateway;
